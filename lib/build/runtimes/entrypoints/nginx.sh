cat >/tmp/nginx.conf <<'END'
@CONFIG@
END
echo "listen $PORT;" >/tmp/nginx-listen.conf
[ -z "$(cat /proc/net/if_inet6 2>/dev/null)" ] || echo "listen [::]:$PORT;" >>/tmp/nginx-listen.conf
nginx -e stderr -c /tmp/nginx.conf &
server=$!
# On SIGTERM nginx would drop its open requests.
trap 'kill -QUIT $server; wait $server; exit' TERM INT QUIT
wait $server
