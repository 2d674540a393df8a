# Every hook starts here, with this file as $0. `donewhen install codex` writes paths.sh.
# No fault here may exit 2, which the host would take for an order to block.
payload=$(cat)
[ -r "${0%/*}/paths.sh" ] && . "${0%/*}/paths.sh" || exit 0

# `donewhen run` drives this session from outside.
[ -z "$DONEWHEN_GOAL" ] || exit 0

# Only the payload names the session. Quotes inside its strings are escaped, so no text can pass for a field.
session=${payload#*'"session_id":"'}
session=${session%%'"'*}
concerns=$1
case $payload in
*'"prompt":"'*[\$/]donewhen* | *'"prompt":"[donewhen]'*) concerns=always ;;
esac

has_driver() { [ -S "$sessions/$session.$PPID.sock" ]; }

case $concerns in
goal) has_driver || [ -f "$sessions/$session" ] || exit 0 ;;
driven) has_driver || [ -s "$sessions/$session" ] || exit 0 ;;
driver) has_driver || exit 0 ;;
esac

if [ ! -x "$python" ] || [ ! -f "$client" ]; then
    echo '{"systemMessage": "donewhen has moved or been removed. Run again: donewhen install codex"}'
    exit 0
fi
# Imported rather than run, so that Python keeps its bytecode.
exec "$python" -I -S -c 'import sys; sys.path.append(sys.argv.pop(1)); import client; client.run()' \
    "${client%/*}" codex "$sessions" "$session" "$PPID" <<END
$payload
END
