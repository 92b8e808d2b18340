# Does what `tsc` does, through a compiler that stays for the next build if the project's TypeScript allows it.
resident_tsc() {
  program=$(readlink -f "$(command -v tsc)") || program=
  compiler=${program%/bin/tsc}/lib/typescript.js place=/work/tsc
  if [ -f "$compiler" ]; then
    version=$(stat -c '%n %i %Z' "$compiler")
    pid= running=
    [ ! -e $place/state ] || read -r pid running <$place/state
    if [ "$running" != "$version" ] || ! kill -0 "$pid" 2>/dev/null; then
      [ -z "$pid" ] || kill "$pid" 2>/dev/null || true
      rm -rf $place
      mkdir $place
      mkfifo $place/requests $place/answers
      (cd / && exec setsid node /work/job/tsc.cjs "$compiler" $place/requests $place/answers) </dev/null >/dev/null 2>&1 &
      echo "$! $version" >$place/state
    fi
    answer=$(timeout 20 sh -c 'pwd >$0' $place/requests && cat $place/answers) || answer=
    [ "$answer" != done ] || return 0
  fi
  tsc
}
