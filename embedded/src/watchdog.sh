# shellcheck shell=sh
# Runs "$@" until standard input names a signal for it, or ends.
trap '' HUP INT TERM
exec 3<&0
"$@" 3<&- &
server=$!
{
    read -r signal <&3
    # Repeated, since a server that has only just started ignores it.
    while kill -s "${signal:-INT}" "$server"; do sleep 1; done
} >/dev/null 2>&1 &
listener=$!
wait "$server"
status=$?
kill -s KILL "$listener"
wait 2>/dev/null
exit "$status"
