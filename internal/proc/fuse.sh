# Ends a process's tree when its time is up, or as soon as the process has gone.
# The fuse is in the process's group, and that keeps the pid from being reused.
pid=$1 ticks=$2 tick=$3 tag=$4
PATH=/usr/bin:/bin:$PATH
cd /

# Signals the tagged processes, where /proc shows them, and then the group.
signal() {
	for limits in $(grep -ls "^Max file locks  *$tag " /proc/[0-9]*/limits); do
		member=${limits#/proc/}
		member=${member%/limits}
		[ "$member" = $$ ] || kill -s "$1" "$member"
	done
	kill -s "$1" 0
}

# Standard input is empty, or a pipe whose other end closes with nightshift.
read -r _
while [ "$ticks" -gt 0 ] && kill -s 0 "$pid"; do
	sleep "$tick"
	ticks=$((ticks - 1))
done
trap '' TERM
signal TERM
trap - TERM
sleep 2
signal KILL
