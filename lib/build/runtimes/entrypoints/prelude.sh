# The start of every build script.
export CI=true SOURCE_DATE_EPOCH=315532800 PIP_DISABLE_PIP_VERSION_CHECK=1
export npm_config_audit=false npm_config_fund=false npm_config_update_notifier=false
if [ -e /work/ca.crt ]; then
  export SSL_CERT_FILE=/work/ca.crt NODE_EXTRA_CA_CERTS=/work/ca.crt PIP_CERT=/work/ca.crt GIT_SSL_CAINFO=/work/ca.crt
fi
if [ -d /secrets/packages ]; then
  for file in /secrets/packages/..data/.[!.]* /secrets/packages/..data/*; do [ ! -f "$file" ] || cp "$file" "$HOME"; done
  [ ! -e "$HOME/pip.conf" ] || export PIP_CONFIG_FILE="$HOME/pip.conf"
fi

# pack LAYER ROOT TAR-ARGUMENT...: hands a layer to the operator.
pack() {
  layer=$1 root=$2
  shift 2
  tar -c --sort=name --mtime=@0 --owner=65532 --group=65532 --numeric-owner --mode=u+w,a+rX,go-w,a-st \
    -I 'gzip -1n' -f "/work/$layer.part" -C "$root" "$@"
  mv "/work/$layer.part" "/work/out/$layer"
}

linked() {
  xargs -0r ldd 2>/dev/null | sed -n 's|.* => \(/[^ ]*\) (.*|\1|p' | sort -u
}

# Copies the system libraries that native code below the given paths links to, since a slim image lacks most of them.
# They go to /work/system, under the names that they were asked by. Those of the C library and the compiler are in any image.
copy_system_libraries() {
  rm -rf /work/system
  mkdir /work/system
  find "$@" -type f \( -name '*.node' -o -name '*.so' -o -name '*.so.*' -o -perm -u+x -size +12k \) -print0 | linked |
    grep -E '^(/usr)?/lib' | grep -Ev '/(ld-[^/]*|lib(c|m|dl|rt|pthread|util|resolv|gcc_s|stdc\+\+))\.so[^/]*$' |
    while read -r library; do
      folder=/work/system$(realpath "${library%/*}")
      mkdir -p "$folder"
      cp -L "$library" "$folder"
    done
  (cd /work/system && find . -type f -printf '%P\0' | sort -z) >/work/system.list
}
