# GNU General Public License v3.0+ (see LICENSE)
#
# Keeps the keyward binary in a private folder on a host, and runs it there. cache.py sends
# this script with each command, and reads the lines of its output that start with "keyward-".
#
# Every action first enters the folder, then checks it, and after that uses only relative names.
# Whoever controls a folder above it therefore cannot swap anything between the check and the use.
#
# shellcheck shell=sh
# shellcheck disable=SC3067 # POSIX has no test -O, but the shell of every supported platform does.

# try_folder lists the actions.
action=$1
# The cache is chosen_folder if that is set, or else it is inside parent_folder if that is set.
parent_folder=$2
chosen_folder=$3
# This file, if it is set, takes the place of standard input.
input_file=$4
module=$5
# This is the name of the binary to install, or of the file that holds an async job's arguments.
file=$6
sha256=$7
# This many folders are passed over, because an earlier attempt found the last of them full.
passed_over=$8
# The remaining arguments come in threes: what uname -sm prints, the name of that platform's binary, and its CRC-32.
shift 8

start_folder=$PWD
folders_seen=0

# Ansible takes input that nobody has read for a broken connection.
finish() {
  cat >/dev/null
  exit 0
}

# Enters a folder, and succeeds if it is no link, belongs to this user, and cannot be written by anybody else.
enter_private() {
  cd -P "$1" || return 1
  [ "${PWD##*/}" = "${1##*/}" ] || return 1
  [ -O . ] || return 1
  case $(ls -ld .) in
    d????-??-?*) return 0 ;;
    *) return 1 ;;
  esac
}

enter_if_cached() {
  [ -s "$1/$binary" ] && [ -O "$1/$binary" ] && enter_private "$1"
}

# The binary checks its own CRC-32, prints "keyward-ready", and goes back to the folder that we started in.
start_binary() {
  "./$binary" --cached "$crc32" "$start_folder" "$@"
}

# Each action is called with one folder after another. It returns if the folder is of no use, and otherwise it exits.

do_run() {
  enter_if_cached "$1" 2>/dev/null || return
  start_binary "$module" - && exit 0
  finish
}

# This is do_run, except that the binary replaces the shell, and so gets the signals that are sent to it.
do_exec() {
  enter_if_cached "$1" 2>/dev/null || return
  exec "./$binary" --cached "$crc32" "$start_folder" "$module" -
}

# Keeps the arguments for an async job, where only this user can read them.
do_stage() {
  enter_if_cached "$1" 2>/dev/null || return
  umask 077
  start_binary --version && cat >"$file" && echo "keyward-folder $PWD"
  finish
}

do_run_staged() {
  enter_if_cached "$1" 2>/dev/null || return
  exec <"$file"
  rm -f "$file"
  start_binary "$module" -
  finish
}

do_unstage() {
  enter_private "$1" 2>/dev/null || return
  rm -f "$file"
  finish
}

# Copies, verifies and renames, so that no task ever sees a part of a binary, or a different one.
do_install() {
  umask 077
  mkdir -p "$1" 2>/dev/null || return
  enter_private "$1" 2>/dev/null || return
  temporary=.new-$$
  if (can_run_programs) 2>/dev/null; then
    copy_binary
    rm -f "$temporary"
    remove_old_files
    finish
  fi
  rm -f "$temporary"
}

# Fails in a folder that is read-only or mounted with noexec.
can_run_programs() {
  true >"$temporary" && chmod 700 "$temporary" && "./$temporary"
}

# A copy that fails has used up the input, so the next folder needs a new attempt.
copy_binary() {
  if ! cat >"$temporary"; then
    echo "keyward-full $folders_seen"
  elif print_sha256 <"$temporary" 2>/dev/null | grep -q "$sha256"; then
    mv -f "$temporary" "$file" && echo "keyward-folder $PWD"
  else
    echo "The copy could not be verified; that takes sha256sum, shasum or openssl."
  fi
}

print_sha256() {
  sha256sum || shasum -a 256 || sha256 || openssl dgst -sha256
}

remove_old_files() {
  find keyward-* arguments-* .new-* -prune -type f -mtime +30 -exec rm -f {} + 2>/dev/null
}

try_folder() {
  folders_seen=$((folders_seen + 1))
  [ "$folders_seen" -gt "$passed_over" ] || return 0
  case $action in
    run) do_run "$1" ;;
    exec) do_exec "$1" ;;
    stage) do_stage "$1" ;;
    run_staged) do_run_staged "$1" ;;
    unstage) do_unstage "$1" ;;
    install) do_install "$1" ;;
  esac
  cd "$start_folder" 2>/dev/null || true
}

if [ -n "$input_file" ]; then
  exec <"$input_file"
fi

platform=$(uname -sm)
# The empty line ends whatever a login or become has printed.
echo
echo "keyward-platform $platform"
binary=none
while [ $# -gt 0 ]; do
  if [ "$1" = "$platform" ]; then
    binary=$2
    crc32=$3
  fi
  shift 3
done

if [ -n "$chosen_folder" ]; then
  try_folder "$chosen_folder"
elif [ -n "$parent_folder" ]; then
  case $parent_folder in
    [~]/*) parent_folder=$HOME/${parent_folder#*/} ;;
  esac
  try_folder "$parent_folder/keyward-$(id -u)"
else
  # After become, HOME may still be the login user's.
  if [ -O "$HOME" ]; then
    try_folder "$HOME/.ansible/keyward"
  fi
  try_folder "/var/tmp/keyward-$(id -u)"
  try_folder "/tmp/keyward-$(id -u)"
fi
finish
