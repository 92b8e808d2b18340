# What Cargo's builds share. CARGO_TARGET_DIR is set before.
export CARGO_HOME=/app/.funcflow/cargo CARGO_TERM_COLOR=never
# The image was chosen by the project's toolchain file, for which rustup would download another.
[ -z "$RUST_VERSION" ] || export RUSTUP_TOOLCHAIN="$RUST_VERSION"
[ ! -e /work/ca.crt ] || export CARGO_HTTP_CAINFO=/work/ca.crt
mkdir -p $CARGO_HOME "$CARGO_TARGET_DIR"
ln -sf "$HOME/config.toml" "$HOME/credentials.toml" $CARGO_HOME

each_program() {
  for folder in "$CARGO_TARGET_DIR"/release "$CARGO_TARGET_DIR"/*/release; do
    [ ! -d "$folder" ] || find "$folder" -maxdepth 1 -type f -perm -u+x "$@"
  done
}

# renew CRATE...: has Cargo compile the project's crates again, and nothing else. Cargo goes by file times, and misses
# the files that macros read.
renew() {
  # A cache comes out of its layer dated 1970, which is before the system's headers.
  find "$CARGO_TARGET_DIR" ! -newermt @1 -exec touch -h -d "@$(($(date +%s) - 60))" {} +
  find /app \( -path /app/.funcflow -o -path "$CARGO_TARGET_DIR" \) -prune -o -type f -exec touch {} +
  each_program -delete
  # What a build script once wrote stays in its folder.
  hash='????????????????'
  for crate; do rm -rf "$CARGO_TARGET_DIR"/release/build/"$crate"-$hash "$CARGO_TARGET_DIR"/*/release/build/"$crate"-$hash; done
}

# ship OUTPUT FIND-ARGUMENT...: ships the programs, the CA certificates, and the files that `find` gives from /app.
ship() {
  output=$1 programs=$1${PWD#/app}/target/release
  shift
  mkdir -p "$programs" "$output/.funcflow"
  each_program -exec cp -t "$programs" {} +
  if [ -z "$(ls "$programs")" ]; then
    echo 'The build left no program in target/release; build with --release, and for this machine'
    exit 1
  fi
  # Commands also find them where Cargo put them.
  for folder in "$CARGO_TARGET_DIR"/*/release "$CARGO_TARGET_DIR"/release; do
    link=$output${folder#/app}
    [ ! -d "$folder" ] || [ -e "$link" ] || { mkdir -p "${link%/*}" && ln -sr "$programs" "$link"; }
  done
  cp /etc/ssl/certs/ca-certificates.crt "$output/.funcflow"
  (cd /app && find "$@" ! -type d ! -name '*.rs' -print0 | tar -c --null -T - | tar -x -C "$output")
}
