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
