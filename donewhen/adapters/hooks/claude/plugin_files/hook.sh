# Every hook starts here. `donewhen install claude` writes where donewhen lives into paths.sh.
# No fault here may exit 2, which the host would take for an order to block.
# A command hook sources this file as "$hook", which saves starting a second shell.
case $0 in */hook.sh) hook=$0 ;; esac
[ -r "${hook%/*}/paths.sh" ] && . "${hook%/*}/paths.sh" || exit 0
session=$CLAUDE_CODE_SESSION_ID
host_pid=${CLAUDE_PID:-$PPID}
moved="donewhen has moved or been removed. Run again: donewhen install claude"

has_driver() { [ -S "$sessions/$session.$host_pid.sock" ]; }
is_there() { [ -x "$python" ] && [ -f "$client" ]; }

case $1 in
goal) has_driver || [ -f "$sessions/$session" ] || exit 0 ;;
driven) has_driver || [ -s "$sessions/$session" ] || exit 0 ;;
driver) has_driver || exit 0 ;;
hide)
    # The host sources CLAUDE_ENV_FILE before each of the agent's commands.
    [ -z "$DONEWHEN_KEY$DONEWHEN_TOKEN$DONEWHEN_STORE" ] || [ -z "$CLAUDE_ENV_FILE" ] ||
        "$python" -E -P -m donewhen.adapters.hooks.claude.hiding "$host_pid" >>"$CLAUDE_ENV_FILE" 2>/dev/null
    exit 0
    ;;
probe)
    # The skill runs this even where hooks do not. Had they run, the session would have a driver by now.
    for socket in "$sessions/$2".*.sock; do [ -S "$socket" ] && exit 0; done
    is_there || { echo "$moved" >&2; exit 1; }
    echo "donewhen's hooks did not run, so nothing was done. They are off under disableAllHooks or" \
        "allowManagedHooksOnly, and in a folder that is not trusted. To see which: donewhen doctor" >&2
    exit 1
    ;;
esac

# `donewhen run` drives this session from outside.
[ -z "$DONEWHEN_GOAL" ] || exit 0

is_there || { echo "{\"systemMessage\": \"$moved\"}"; exit 0; }
# Imported rather than run, so that Python keeps its bytecode.
exec "$python" -I -S -c 'import sys; sys.path.append(sys.argv.pop(1)); import client; client.run()' \
    "${client%/*}" claude "$sessions" "$session" "$host_pid"
