"""The service tools beside systemctl, in the tests' emulated machine. Each is asked over an open SSH session."""

import os
import shlex
import subprocess
from functools import partial

import over_stdio
from load import milliseconds, print_header, print_row

GUEST = ["ssh", "-F", os.environ["LOOKOUT_TEST_GUEST_SSH"], "guest"]
CONFIG = "[tenants.bench]\nops = { units = ['*'], restart = ['ops-steady.service'] }\nlimits.timeout = '5m'"
BUS = "DBUS_SYSTEM_BUS_ADDRESS=unix:path=/run/dbus/system_bus_socket"
CALLS: list[tuple[str, str, dict[str, object], str]] = [
    ("service_status, one unit", "service_status", {"unit": "app-web"}, "status --lines 0 app-web"),
    ("service_status, every service", "service_status", {}, "status --lines 0 --all '*.service'"),
    ("service_restart", "service_restart", {"unit": "ops-steady"}, "restart ops-steady"),
]


def main() -> None:
    lookout = [*GUEST, f"{BUS} LOOKOUT_CONFIG_TOML={shlex.quote(CONFIG)} lookout --data-dir /tmp/bench"]
    subprocess.run([*lookout, "token", "list"], check=True, capture_output=True)
    pipe = subprocess.PIPE
    with over_stdio.connect(lookout) as ours, subprocess.Popen([*GUEST, "sh"], stdin=pipe, stdout=pipe) as shell:

        def systemctl(arguments: str) -> None:
            assert shell.stdin and shell.stdout
            shell.stdin.write(f"systemctl {arguments} >/dev/null 2>&1; echo $?\n".encode())
            shell.stdin.flush()
            # 3 says that some unit is not running.
            assert int(shell.stdout.readline()) in (0, 3), arguments

        print_header("Milliseconds", "Lookout", "systemctl")
        for label, tool, arguments, command in CALLS:
            times = milliseconds(partial(ours.call, tool, arguments), 3), milliseconds(partial(systemctl, command), 3)
            print_row(label, *(f"{time:,.0f}" for time in times))


if __name__ == "__main__":
    main()
