#!/bin/sh
# Becomes a small host of its own and runs sshd there. It must start in a private mount
# namespace: every account, sudo rule and file that it makes lives on a tmpfs in there.
# Usage: host.sh TOOLS PYTHON KEYS PORT
set -eu
[ "$(readlink /proc/self/ns/mnt)" != "$KEYWARD_OUTER_MOUNTS" ] || { echo "not in a private mount namespace" >&2; exit 1; }

t=/run/host
mount -t tmpfs -o mode=755 tmpfs /run
mkdir -p $t/python $t/bin /run/sshd
install -d -m 1777 /run/lock
cp -R "$1/usr" "$3"/* $t
mount --bind "$2" $t/python
cp -a /etc /usr/libexec $t 2>/dev/null || true
cp -R $t/usr/libexec/sudo $t/libexec
mount --bind $t/etc /etc
mount --bind $t/libexec /usr/libexec
for folder in /home /tmp /var/tmp; do mount -t tmpfs -o mode=1777 tmpfs $folder; done
chmod 755 /home
for python in /usr/bin/python* /usr/local/bin/python*; do
  if [ -f "$python" ] && [ ! -h "$python" ]; then mount --bind /dev/null "$python"; fi
done

# Every user's shell notes its command line.
printf '#!/bin/sh\necho "$*" >>%s\nexec /bin/sh "$@"\n' $t/commands >$t/shell
chmod 755 $t/shell
install -m 666 /dev/null $t/commands
install -m 4755 $t/usr/bin/sudo $t/bin/sudo

password=$(perl -e 'print crypt("test", q($6$test))')
echo "sshd:x:900:900::/run/sshd:/bin/false" >/etc/passwd
echo "shared:x:950:login,terminal,other" >/etc/group
: >/etc/shadow
for account in root:0 login:901 terminal:902 other:903; do
  name=${account%:*} id=${account#*:}
  echo "$name:x:$id:$id::/home/$name:$t/shell" >>/etc/passwd
  echo "$name:x:$id:" >>/etc/group
  echo "$name:$password:20000::::::" >>/etc/shadow
  install -d -m 700 -o "$id" -g "$id" "/home/$name"
done
printf '127.0.0.1 localhost %s\n' "$(uname -n)" >/etc/hosts
printf '%s required pam_unix.so\n' auth account session >/etc/pam.d/sudo
rm -f /etc/sudoers /etc/sudo.conf
cat >/etc/sudoers <<RULES
Defaults timestamp_timeout=0, !lecture
Defaults:terminal requiretty
login ALL=(ALL) ALL
terminal ALL=(ALL) NOPASSWD: ALL
RULES
chmod 440 /etc/sudoers

cat >$t/sshd_config <<CONFIG
ListenAddress 127.0.0.1:$4
HostKey $t/key
AuthorizedKeysFile $t/key.pub
PasswordAuthentication no
PidFile none
MaxStartups 100
MaxSessions 100
SetEnv PATH=$t/bin:/usr/bin:/bin:/usr/sbin:/sbin
Subsystem sftp internal-sftp
CONFIG
# Newer releases are split into several programs.
for part in Session Auth; do
  program=$t/usr/lib/openssh/sshd-$(echo $part | tr SA sa)
  if [ -x "$program" ]; then echo "Sshd${part}Path $program" >>$t/sshd_config; fi
done
LD_LIBRARY_PATH=$(echo $t/usr/lib/*-linux-gnu) exec $t/usr/sbin/sshd -D -e -f $t/sshd_config
