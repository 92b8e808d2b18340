# Comes before each script of a Python build.
tools=/app/.funcflow/tools programs=/app/.funcflow/programs
export VIRTUAL_ENV=/app/.funcflow/python UV_PROJECT_ENVIRONMENT=/app/.funcflow/python
system_python=$(command -v python3)
export UV_PYTHON_DOWNLOADS=never UV_LINK_MODE=copy UV_NO_PROGRESS=1 PYTHONDONTWRITEBYTECODE=1
export POETRY_NO_INTERACTION=1 POETRY_KEYRING_ENABLED=false PDM_CHECK_UPDATE=false PIPENV_VERBOSITY=-1
[ -z "$SSL_CERT_FILE" ] || export REQUESTS_CA_BUNDLE="$SSL_CERT_FILE"
export PATH="$VIRTUAL_ENV/bin:$programs/bin:$tools/bin:$PATH"

# A base image's own packages stay in reach.
make_environment() {
  [ -e $VIRTUAL_ENV/pyvenv.cfg ] || "$system_python" -m venv --without-pip --system-site-packages $VIRTUAL_ENV
  # The project's .python-version chose the image, unless build.version did.
  export UV_PYTHON=$VIRTUAL_ENV/bin/python
}
[ ! -e $VIRTUAL_ENV/pyvenv.cfg ] || make_environment

clear_packages() {
  rm -rf $VIRTUAL_ENV
  make_environment
}

# pip reports an index that answers 503 as one without the package, unless it is very verbose.
pip_with() {
  interpreter=$1
  shift
  "$interpreter" -m pip install --no-warn-script-location "$@" && return
  "$interpreter" -m pip install --dry-run -vv "$@" 2>&1 | sed -n '/Could not fetch URL/{s/HTTPS*ConnectionPool.*Caused by//;p}'
  return 1
}

# fetch_uv [RANGE]
fetch_uv() {
  wanted="uv${1:->=0.9,<0.15}"
  [ "$(cat $tools/uv.wanted 2>/dev/null)" != "$wanted" ] || return 0
  mkdir -p $tools/bin
  # A build image may have its own.
  if [ -z "$1" ] && [ -x /usr/local/bin/uv ]; then ln -sf /usr/local/bin/uv $tools/bin/uv; return; fi
  pip_with "$system_python" --quiet --upgrade --no-compile --target $tools/uv "$wanted" || return
  ln -sf ../uv/bin/uv $tools/bin/uv
  echo "$wanted" >$tools/uv.wanted
}

# uv does what pip does, many times faster, but reads none of pip's settings.
uv_can_stand_in() {
  [ -z "$PIP_CONFIG_FILE$PIP_INDEX_URL$PIP_EXTRA_INDEX_URL$PIP_FIND_LINKS$PIP_NO_INDEX$PIP_CONSTRAINT$PIP_PRE" ] &&
    [ ! -e /etc/pip.conf ] && { [ -e $tools/bin/uv ] || fetch_uv; }
}

uv_pip() {
  uv_can_stand_in && uv pip install --no-config --index-strategy unsafe-best-match "$@"
}

# pip has the last word, as it accepts some packages that uv refuses.
pip_install() {
  uv_pip "$@" || pip_with $VIRTUAL_ENV/bin/python "$@"
}

# Leaves what an install from nothing would.
install_exactly() {
  uv_pip --exact --upgrade "$@" && return
  clear_packages
  pip_with $VIRTUAL_ENV/bin/python "$@"
}

# fetch_tool NAME RANGE [REQUIREMENT]: in an environment of its own, so that the project's packages do not meet it.
fetch_tool() {
  [ "$(cat "$tools/$1.wanted" 2>/dev/null)" != "$2" ] || return 0
  "$system_python" -m venv --clear --without-pip --system-site-packages "$tools/$1"
  uv_pip --quiet --python "$tools/$1/bin/python" "$1$2" $3 || pip_with "$tools/$1/bin/python" --quiet "$1$2" $3
  mkdir -p $tools/bin
  ln -sf "../$1/bin/$1" "$tools/bin/$1"
  echo "$2" >"$tools/$1.wanted"
}

# add_servers [MODULE REQUIREMENT]...: those that the project lacks go behind its own packages, so they change no version.
add_servers() {
  site=$(echo $VIRTUAL_ENV/lib/*/site-packages)
  missing=
  while [ $# -gt 0 ]; do
    [ -d "$site/$1" ] || missing="$missing $2"
    shift 2
  done
  # Python's images had this until 3.12, and gunicorn needs it until 21.
  ! grep -qs '^import pkg_resources' "$site/gunicorn/util.py" || [ -d "$site/pkg_resources" ] || missing="$missing setuptools<81"
  if [ "$(cat $programs/.wanted 2>/dev/null)" != "$missing" ]; then
    rm -rf $programs
    [ -z "$missing" ] || { pip_install --target $programs $missing && echo "$missing" >$programs/.wanted; }
  fi
  echo $programs >"$site/funcflow.pth"
}

# The image is read-only, so Python would compile each module again at every start.
compile_packages() {
  mkdir -p $programs
  python3 -W ignore /work/job/compile.py $VIRTUAL_ENV/lib $programs
}

explain_collectstatic() {
  echo "collectstatic failed. Give it the variables that the settings need in build.env, or set DISABLE_COLLECTSTATIC there."
  return 1
}
