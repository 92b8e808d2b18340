# What Maven's and Gradle's builds share.
cache=/app/.funcflow/java
mkdir -p $cache
# Maven's archiver refuses the first moments of 1980.
export SOURCE_DATE_EPOCH=318211200

helpers=$cache/helpers-$(cat /work/job/java/*.java | cksum | cut -d' ' -f1)
if [ ! -d "$helpers" ]; then
  rm -rf $cache/helpers-*
  mkdir $cache/helpers-new
  javac -J-XX:TieredStopAtLevel=1 -nowarn -d $cache/helpers-new /work/job/java/*.java
  mv $cache/helpers-new "$helpers"
fi
helper() { JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 java -cp "$helpers" "$@" 2>/work/helper.log || { sed 1d /work/helper.log; exit 1; }; }

# The JVM reads neither HOME, nor the proxy variables, nor a CA file.
options="-Duser.home=$HOME"
if [ -e /work/ca.crt ]; then
  store=$cache/trust-$(cksum </work/ca.crt | cut -d' ' -f1)
  [ -e "$store" ] || { rm -f $cache/trust-*; helper Trust /work/ca.crt "$store"; }
  options="$options -Djavax.net.ssl.trustStore=$store -Djavax.net.ssl.trustStoreType=JKS"
fi
use_proxy() {
  [ -n "$2" ] || return 0
  address=${2#*://} && address=${address##*@} && address=${address%%/*}
  case $address in *:*[0-9]) ;; *) address=$address:80 ;; esac
  # Maven's newer transport ignores these properties.
  options="$options -D$1.proxyHost=${address%:*} -D$1.proxyPort=${address##*:} -Dmaven.resolver.transport=wagon"
}
use_proxy http "${HTTP_PROXY:-$http_proxy}"
use_proxy https "${HTTPS_PROXY:-$https_proxy}"
direct=$(echo "${NO_PROXY:-$no_proxy}" | tr -d ' ' | sed -E 's/\*?\.?([^,]+)/\1|*.\1/g; s/,/|/g')
export JAVA_TOOL_OPTIONS="$options ${direct:+-Dhttp.nonProxyHosts=$direct }$JAVA_TOOL_OPTIONS"

# use_wrapper COMMAND FILE URL VERSION SHA256: puts the distribution that a wrapper's FILE names on the PATH.
# The wrapper's own programs are often not committed, and the older ones know no proxy.
use_wrapper() {
  home=$cache/wrapper-$(echo "$3 $5" | cksum | cut -d' ' -f1)
  if [ ! -d "$home" ]; then
    rm -rf $cache/wrapper-* /work/wrapper
    mkdir /work/wrapper
    if ! curl -fsSL --netrc-optional --connect-timeout 10 --retry 2 -o /work/wrapper.archive --url "$3" 2>/work/wrapper.log; then
      use_own_version "$@"
      return
    fi
    if [ -n "$5" ] && [ "$(sha256sum </work/wrapper.archive | cut -d' ' -f1)" != "$5" ]; then
      echo "The download does not match distributionSha256Sum in $2; correct that, or distributionUrl"
      exit 1
    fi
    (cd /work/wrapper && case $3 in *.tar.gz) tar -xzf ../wrapper.archive ;; *) jar xf ../wrapper.archive ;; esac)
    chmod +x /work/wrapper/*/bin/"$1"
    rm -rf /work/wrapper/*/docs /work/wrapper/*/src
    mv /work/wrapper/* $cache/wrapper-new
    mv $cache/wrapper-new "$home"
  fi
  PATH=$home/bin:$PATH
}

use_own_version() {
  own=$("$1" --version 2>/dev/null | sed -nE 's/.*(Maven|Gradle) ([0-9][^ ]*).*/\2/p' | head -n 1)
  echo "$2 asks for $1 $4, which could not be downloaded: $(tail -n 1 /work/wrapper.log)"
  if [ "${own%%.*}" != "${4%%.*}" ]; then
    echo "The image's $1 $own is of another major version; point distributionUrl at a server that builds can reach"
    exit 1
  fi
  echo "Building with the image's $1 $own in its place"
}

# A settings.xml from the Secret wins over the one at the top of the project.
use_maven() {
  # The public image sets this to root's folder, and mvnw takes it for arguments.
  unset MAVEN_CONFIG
  mkdir -p "$HOME/.m2" $cache/repository
  settings=$HOME/settings.xml
  [ -e "$settings" ] || settings=/app/settings.xml
  ln -sf "$settings" "$HOME/settings-security.xml" "$HOME/.m2"
  export MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:MaxRAMPercentage=60 -Dmaven.repo.local=$cache/repository $MAVEN_OPTS"
  # Neither an earlier build's failed downloads nor what it installed may count in this one.
  find $cache/repository -name '*.lastUpdated' -print0 -o -name maven-metadata-local.xml -printf '%h\0' | xargs -0r rm -rf
}

# Does what `mvn` does, through a Maven 3 that stays for the next build. The real command has the last word on a failure.
resident_mvn() {
  program=$(readlink -f "$(command -v mvn)")
  home=${program%/bin/mvn} place=/work/maven
  version=$(echo "$home $helpers $MAVEN_OPTS $JAVA_TOOL_OPTIONS" | cksum)
  # Only /app outlasts a build, and these files and variables are read by the real command's own script.
  if [ "$PWD" = /app -a -z "$MAVEN_ARGS" -a ! -e .mvn/jvm.config -a ! -e .mvn/extensions.xml ] && ls "$home"/lib/maven-embedder-3* >/dev/null 2>&1; then
    pid= running=
    [ ! -e $place/state ] || read -r pid running <$place/state
    if [ "$running" != "$version" ] || [ ! -e "/proc/$pid/cwd" ]; then
      [ -z "$pid" ] || kill "$pid" 2>/dev/null || true
      rm -rf $place
      mkdir $place
      mkfifo $place/requests $place/output
      setsid java -XX:MaxHeapFreeRatio=40 -XX:MinHeapFreeRatio=20 $MAVEN_OPTS -cp "$helpers:$home/boot/*" -Dclassworlds.conf="$home/bin/m2.conf" \
        -Dmaven.home="$home" -Dmaven.multiModuleProjectDirectory=/app Resident $place </dev/null >/dev/null 2>&1 &
      echo "$! $version" >$place/state
    fi
    rm -f $place/done
    ! timeout 20 sh -c 'printf "%s\n" "$@" >$0' $place/requests "$@" || cat $place/output
    [ ! -e $place/done ] || return 0
  fi
  mvn "$@"
}

use_gradle() {
  export GRADLE_USER_HOME="$HOME/.gradle"
  mkdir -p "$GRADLE_USER_HOME/init.d" $cache/gradle
  ln -sfn $cache/gradle "$GRADLE_USER_HOME/caches"
  ln -sf "$HOME/gradle.properties" "$HOME/init.gradle" "$GRADLE_USER_HOME"
  cp /work/job/java/funcflow.gradle "$GRADLE_USER_HOME/init.d"
  export GRADLE_OPTS="-Dorg.gradle.daemon=false -Dorg.gradle.configuration-cache=false -Dorg.gradle.welcome=never $GRADLE_OPTS"
}
