#!/bin/sh
# Runs a Redis for this machine alone, until Ctrl+C: redis-local.sh [FOLDER [PORT]]
set -eu

ops=$(cd "$(dirname "$0")" && pwd)
port=${2:-6379}
umask 077
mkdir -p "${1:-$HOME/.donewhen-redis}"
cd "${1:-$HOME/.donewhen-redis}"

# Without one, any user of this machine could read and change the goals.
[ -s password ] || od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >password

echo "The data is in $PWD. To use it, run this in another terminal:"
echo "export DONEWHEN_STORE=\"redis://:\$(cat '$PWD/password')@127.0.0.1:$port\""

# On stdin, so that the password is in no process's arguments.
PATH=$ops/../.tools/bin:$PATH
exec redis-server "$ops/redis.conf" - <<END
port $port
requirepass $(cat password)
loglevel warning
END
