"""Times a command on a serial port with pexpect and pyserial: one line of milliseconds a trial."""
import sys
import time

import serial
from pexpect.fdpexpect import fdspawn

port, command, signal, trials = sys.argv[1:]
with serial.Serial(port, 115200) as link:
    console = fdspawn(link.fileno(), timeout=600)
    took = []
    for _ in range(int(trials)):
        sent = time.perf_counter()
        console.sendline(command)
        console.expect_exact(signal)
        took.append(1000 * (time.perf_counter() - sent))
        console.expect_exact("ESPAgent>  ")
print(*took, sep="\n")
