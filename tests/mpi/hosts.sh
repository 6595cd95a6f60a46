#!/usr/bin/env bash
# Usage: MPIEXEC=mpiexec HEXACT=hexact hosts.sh
# Multigrid over TCP between three hosts has the serial bits. The hosts are namespaces on a bridge that leads
# nowhere else, and vanish with this script. The status is 77 without Open MPI 4 or the right to make them.
set -euo pipefail
self=$(realpath "$0")

case ${1:-} in
"")
  "$MPIEXEC" --version | grep -E '\((OpenRTE|Open MPI)\) 4\.' || exit 77
  unshare --net --mount sh -c 'mount -t tmpfs none /run && ip netns add trial && ip link add type bridge &&
    ip link add type veth && ip netns exec trial unshare --uts hostname trial' || exit 77
  exec unshare --net --mount "$self" inside
  ;;
enter) # in place of ssh: HOST COMMAND...
  exec ip netns exec "host${2##*.}" unshare --uts sh -c "hostname host${2##*.} && ${*:3}"
  ;;
esac

mount -t tmpfs none /run
ip link set lo up
ip link add hub up type bridge
ip address add 192.0.2.254/24 dev hub
for n in 1 2 3; do
  ip netns add "host$n"
  ip link add "port$n" master hub up type veth peer name wire netns "host$n"
  ip -n "host$n" address add "192.0.2.$n/24" dev wire
  ip -n "host$n" link set wire up
  ip -n "host$n" link set lo up
done

bytes_sent() { ip netns exec host2 cat /sys/class/net/wire/statistics/tx_bytes; }

compare() {
  local serial spread before
  before=$(bytes_sent)
  serial=$("$HEXACT" solve "$@" --precond multigrid | grep -E '^(iterations|digest) ')
  spread=$("$MPIEXEC" --host 192.0.2.1,192.0.2.2,192.0.2.3 --bind-to none --mca plm_rsh_agent "$self enter" \
    --mca plm_rsh_no_tree_spawn 1 --mca pml ob1 --mca btl tcp,self -x OMP_NUM_THREADS=1 \
    "$HEXACT" solve "$@" --precond multigrid | grep -E '^(iterations|digest) ')
  printf '%s\n%s\none host sent %d bytes\n' "$*" "$spread" $(($(bytes_sent) - before))
  [[ $spread == "$serial" && $(bytes_sent) -gt $((before + 100000)) ]]
}

compare box:12x12x12
compare box:300x2 --dirichlet xmin=0
compare box:6x6x6 --degree 2 --form "$(dirname "$self")/../../examples/forms/elasticity.form"
