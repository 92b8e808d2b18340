# What a builder does with its files. The script that uses these defines:
#   each_installed COMMAND, find_installed ARGUMENT..., find_project ARGUMENT..., install_production, install_development
# Paths in lists are relative to /, and end in NUL.
run=/work/run state=/app/.funcflow/state
cd /

sorted() { LC_ALL=C sort -zu; }
only_in_first() { LC_ALL=C comm -z -23 "$@"; }
paths() { LC_ALL=C sed -z 's/\t[^\t]*$//' "$@"; }
with_folders() { LC_ALL=C sed -zn ':up; p; s|/[^/]*$||; t up' | sorted; }

# pack LAYER ROOT TAR-ARGUMENT...: hands a layer to the operator.
pack() {
  layer=$1 root=$2
  shift 2
  tar -c --sort=name --mtime=@0 --owner=65532 --group=65532 --numeric-owner --mode=u+w,a+rX,go-w,a-st \
    -I 'gzip -1n' -f "$run/$layer.part" -C "$root" "$@"
  mv "$run/$layer.part" "$run/$layer"
}

# pack_list LAYER ROOT LIST TAR-ARGUMENT...: also packs the system libraries.
pack_list() {
  layer=$1 root=$2 list=$3
  shift 3
  pack "$layer" "$root" --no-recursion --null -T "$list" "$@" -C /work/system -T /work/system.list
}

# Prints the native code among the listed paths.
native_code() {
  xargs -0r sh -c 'find "$@" -maxdepth 0 -type f \( -name "*.node" -o -name "*.so" -o -name "*.so.*" -o -perm -u+x -size +12k \) -print0' sh
}

# Copies the system libraries that the listed paths link to, since a slim image lacks most of them. They go to
# /work/system, under the names that they were asked by. Those of the C library and the compiler are in any image.
copy_system_libraries() {
  rm -rf /work/system
  mkdir /work/system
  : >/work/system.list
  [ -n "$runs_on_other_image" ] || return 0
  native_code | xargs -0r ldd 2>/dev/null | sed -nE '\,/(ld-[^/]*|lib(c|m|dl|rt|pthread|util|resolv|gcc_s|stdc\+\+))\.so[^/ ]* \(,d
    s,.* => ((/usr)?/lib[^ ]*) \(.*,\1,p' | sort -u | while read -r library; do
    folder=$(realpath "${library%/*}")
    mkdir -p "/work/system$folder"
    cp -L "$library" "/work/system$folder"
    printf '%s\0' "${folder#/}/${library##*/}" >>/work/system.list
  done
}

# Lists the installed files, each with a mark that changes when it is written or replaced.
snapshot() { find_installed -type d -printf '%p\td\0' -o -printf '%p\t%i %C@\0' 2>/dev/null | sorted; }

remove_folder() { rm -rf "$1"; }
make_folder() { mkdir -p "$1"; }

forget_install() {
  each_installed remove_folder
  rm -f $state/installed
}

# Leaves in /app only what lasts from one build to the next.
clear_project() {
  find_project ! -type d -print0 | xargs -0r rm -f
  find_project -type d ! -path app -print0 | LC_ALL=C sort -rz | xargs -0r rmdir --ignore-fail-on-non-empty
}

update_source() {
  mkdir -p /work/source
  if [ -s $run/removed ]; then
    (cd /work/source && xargs -0 sh -c '[ "$1" != ./. ] && exec rm -f "$@"; find . -mindepth 1 -delete' sh <$run/removed)
    find /work/source -mindepth 1 -type d -empty -delete
  fi
  [ ! -d $run/changed ] || cp -RPl --remove-destination $run/changed/. /work/source
}

place_manifests() {
  if [ -d /work/stamps/manifests.new ]; then
    rm -rf /work/stamps/manifests
    mv /work/stamps/manifests.new /work/stamps/manifests
  fi
  mkdir -p $state /work/stamps/manifests
  cp -R /work/stamps/manifests/. /app
}

# A project with development packages keeps its production install apart, and each takes its turn in /app.
swap_folder() {
  mkdir -p "$state/production/$1" "$1"
  mv "$1" $state/swapping
  mv "$state/production/$1" "$1"
  mv $state/swapping "$state/production/$1"
}

# True if $run/changed.list and whiteouts can bring the last layer up to date.
difference_will_do() {
  only_in_first $run/after $run/before | paths >$run/changed.list
  paths $run/before | sorted | only_in_first - $run/all.list >$run/removed.list
  [ $(($(stat -c %s $run/changed.list) * 2)) -lt "$(stat -c %s $run/all.list)" ] || return 1
  # A folder that became a file or a link has nowhere to hold its whiteouts.
  only_in_first $run/before $run/after | LC_ALL=C sed -zn 's/\td$//p' | sorted | only_in_first - $run/removed.list >$run/retyped
  [ ! -s $run/retyped ] || return 1
  rm -rf /work/system
  mkdir /work/system
  : >/work/system.list
  # A whiteout for a system library would also hide the base image's own.
  if [ -n "$(native_code <$run/changed.list | head -c 1)" ] || [ -s $state/system.list -a -s $run/removed.list ]; then
    copy_system_libraries <$run/all.list
    cmp -s /work/system.list $state/system.list || return 1
    : >/work/system.list
  fi
}

# pack_dependencies TAG [BASE]: with the tag of what was installed before, it packs only the difference.
pack_dependencies() {
  each_installed make_folder
  snapshot >$run/after
  paths $run/after | sorted >$run/all.list
  if [ -n "$2" ] && difference_will_do; then
    mkdir $run/whiteouts
    : >$run/whiteouts.list
    xargs -0r sh -c 'for path; do
      [ -d "${path%/*}" ] || continue
      mkdir -p "$0/${path%/*}" && : >"$0/${path%/*}/.wh.${path##*/}" && printf "%s\0" "${path%/*}/.wh.${path##*/}" >>"$0.list"
    done' $run/whiteouts <$run/removed.list
    LC_ALL=C sed -z 's|/[^/]*$||' $run/whiteouts.list | cat - $run/changed.list | with_folders >$run/deps.list
    pack_list deps / $run/deps.list -C $run/whiteouts -T $run/whiteouts.list
    echo "$2" >$run/base
  else
    copy_system_libraries <$run/all.list
    cp /work/system.list $state/system.list
    each_installed print_path | with_folders | cat - $run/all.list | sorted >$run/deps.list
    pack_list deps / $run/deps.list
  fi
  echo "$1" >$state/shipped
  flock -u 7
}
print_path() { printf '%s\0' "$1"; }

# pack_libraries TAG [BASE]: for libraries that the build copied. It packs nothing if they are those of BASE.
pack_libraries() {
  mkdir -p $state
  (cd /work/libraries && find . -type f -print0 | sorted | xargs -0r md5sum) >$run/libraries.sum
  if [ -n "$2" ] && cmp -s $run/libraries.sum $state/libraries.sum; then
    echo "$2" >$run/base
  else
    pack deps /work/libraries app
  fi
  cp $run/libraries.sum $state/libraries.sum
  echo "$1" >$state/shipped
  flock -u 7
}

# Packs /app without the install, which has its own layer. With an argument, it adds what the build wrote there, as
# Prisma's generator does.
pack_project() {
  {
    find_project -print0
    [ -z "$1" ] || snapshot | only_in_first - /work/stamps/tree | paths | LC_ALL=C sed -z '\,/\.cache\(/\|$\),d' | with_folders
  } | sorted >$run/app.list
  copy_system_libraries <$run/app.list
  pack_list app / $run/app.list
}

pack_output() {
  (cd /work/image && find app -print0 | sorted) >$run/app.list
  cd /work/image
  copy_system_libraries <$run/app.list
  cd /
  pack_list app /work/image $run/app.list
}

# Takes back what a build did to the install. What it added is removed, and any other change takes a new install.
restore_install() {
  snapshot >$run/after
  if [ -z "$(only_in_first /work/stamps/tree $run/after | head -c 1)" ]; then
    only_in_first $run/after /work/stamps/tree | paths | xargs -0r rm -rf
    return
  fi
  each_installed remove_folder
  place_manifests
  install_production
  install_development
  clear_project
  snapshot >/work/stamps/tree
}
