# shellcheck shell=bash
# systemd and Docker need a machine of their own: a Debian guest under QEMU's software emulation, with no way out.
wanted ops || return 0
[[ -n $FULL ]] || return 0

# Installing QEMU conflicts with a backported qemu-utils, so it is unpacked beside the other tools.
unpack_qemu() {
    installed qemu qemu-system-x86 && return
    local packages deb
    mapfile -t packages < <(apt-get --simulate install --no-install-recommends qemu-system-x86 | awk '$1 == "Inst" { print $2 }')
    mkdir -p "$WORK/debs" "$TOOLS/qemu"
    (cd "$WORK/debs" && apt-get -qq download "${packages[@]}" 2>/dev/null)
    for deb in "$WORK"/debs/*.deb; do
        dpkg -x "$deb" "$TOOLS/qemu"
    done
    mark_installed qemu qemu-system-x86
}

build_guest() {
    local recipe as_root=()
    recipe=$(cksum <tests/ops/guest/build.sh)
    installed guest "$recipe" && return
    install_packages mmdebstrap debian-archive-keyring e2fsprogs
    rm -rf "$TOOLS/guest"
    mkdir -p "$TOOLS/guest"
    ssh-keygen -q -t ed25519 -N '' -f "$TOOLS/guest/key"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" tests/ops/guest/build.sh "$TOOLS/guest"
    mark_installed guest "$recipe"
}

# The guest's second disk: the program under test, with the libraries that it was linked against, and the fixtures.
pack_payload() {
    local target program
    target=$("${CARGO:-cargo}" metadata --format-version 1 --no-deps | python3 -c 'import json, sys; print(json.load(sys.stdin)["target_directory"])')
    mkdir "$WORK/payload"
    program=${GUEST_PROGRAM:-$target/debug/lookout}
    cp "$program" "$WORK/payload/lookout"
    cp tests/ops/guest/provision.sh "$WORK/payload"
    sed -n '/^polkit.addRule/,/^});/p' docs/servers.md >"$WORK/payload/documented.rules"
    ldd "$program" | grep -o '/[^ ]*' | xargs cp -t "$WORK/payload"
    mke2fs -q -t ext4 -d "$WORK/payload" "$WORK/payload.img" 1G >/dev/null
}

need ssh openssh-client
build_guest
qemu=(qemu-system-x86_64)
if ! command -v qemu-system-x86_64 >/dev/null; then
    unpack_qemu
    qemu=(env "LD_LIBRARY_PATH=$TOOLS/qemu/usr/lib/x86_64-linux-gnu:$TOOLS/qemu/lib/x86_64-linux-gnu"
        "QEMU_MODULE_DIR=$TOOLS/qemu/usr/lib/x86_64-linux-gnu/qemu" "$TOOLS/qemu/usr/bin/qemu-system-x86_64"
        -L "$TOOLS/qemu/usr/share/qemu" -L "$TOOLS/qemu/usr/share/seabios")
fi
pack_payload

port=$(free_port)
start guest "${qemu[@]}" -accel tcg -m 1536 -nodefaults -nographic -no-reboot -serial stdio \
    -kernel "$TOOLS/guest/kernel" -initrd "$TOOLS/guest/initrd" \
    -append 'root=/dev/vda rw console=ttyS0 net.ifnames=0 mitigations=off quiet' \
    -drive "file=$TOOLS/guest/root.img,format=raw,if=virtio,snapshot=on" \
    -drive "file=$WORK/payload.img,format=raw,if=virtio,readonly=on" \
    -netdev "user,id=net,restrict=on,hostfwd=tcp:127.0.0.1:$port-:22" -device virtio-net-pci,netdev=net,romfile=

export LOOKOUT_TEST_GUEST_SSH=$WORK/guest.ssh
cat >"$LOOKOUT_TEST_GUEST_SSH" <<CONFIG
Host guest
    HostName 127.0.0.1
    Port $port
    User root
    IdentityFile "$TOOLS/guest/key"
    IdentitiesOnly yes
    BatchMode yes
    ConnectTimeout 30
    StrictHostKeyChecking no
    UserKnownHostsFile /dev/null
    LogLevel ERROR
    ControlPath $WORK/guest.control
CONFIG
WAIT_SECONDS=600 wait_for guest ssh -F "$LOOKOUT_TEST_GUEST_SSH" guest true
ssh -F "$LOOKOUT_TEST_GUEST_SSH" guest 'mount -o ro /dev/vdb /mnt && sh /mnt/provision.sh' >"$WORK/provision.log"

# Later commands share this connection, since a handshake takes seconds under emulation.
start guest-ssh ssh -F "$LOOKOUT_TEST_GUEST_SSH" -N -M guest
wait_for guest-ssh test -S "$WORK/guest.control"
