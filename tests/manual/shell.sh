# shellcheck shell=bash
# Sets up the shell in which a page of the manual is followed. $1 is the binary, and $ROOT the checkout.

export USER=ann NO_COLOR=1 PYTHONPATH="$ROOT/tests/agents" PATH="$HOME/bin:$PATH"
umask 022
set -o pipefail
trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT

play() { python3 -B "$ROOT/tests/manual/play.py" "$@"; }

# agent COMMAND [OUTPUT]: the agent calls its shell tool. Prints what the hook tells the model.
agent() { play agent "$@"; }

# passes COMMAND: succeeds if the hook has nothing to say of it.
passes() { local told && told=$(agent "$1") && echo "$told" && test -z "$told"; }

# The namespace has made us root already. Warnings are left out, since `install --system` gives
# them according to who owns the directories in which the test and the binary lie.
sudo() { "$@" 2>&1 | sed '/^warning: /d'; }

# Starts a server, as if in another terminal, and prints the first line of its output.
start() {
    local pipe line output
    pipe=$(mktemp -u -p "$HOME") && mkfifo "$pipe"
    "$@" >"$pipe" 2>"$pipe.log" &
    exec {output}<"$pipe"
    if read -r line <&"$output"; then echo "$line"; else cat "$pipe.log"; false; fi
}

hookcell() {
    case "$*" in
    "console token "*) command hookcell "$@" ;;
    # A remote API is replaced by a closed port on loopback.
    gateway* | mcp*--listen*) start "$HOME/bin/hookcell" "${@/#https:\/\/*/http://127.0.0.1:9}" ;;
    serve* | console*) start "$HOME/bin/hookcell" "$@" ;;
    trust) play yes hookcell "$@" ;;
    *) command hookcell "$@" ;;
    esac
}

mkdir -p ~/bin ~/shop/.git && ln -s "$1" ~/bin/hookcell && cd ~/shop && play loopback
