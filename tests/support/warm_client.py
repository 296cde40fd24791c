"""`warm_client.py ADDRESS ARGUMENT...` stands for `python ARGUMENT...`, which a fork of warm_server.py runs.

The fork gets this process's streams, environment, folder and signals, and this process ends as the fork does.
"""

import marshal
import os
import signal
import socket
import sys

_PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main(address, *arguments):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(address)
    command = marshal.dumps((list(arguments), dict(os.environ), os.getcwd()))
    signal.pthread_sigmask(signal.SIG_BLOCK, _PASSED_ON)
    socket.send_fds(connection, [len(command).to_bytes(8)], [0, 1, 2])
    connection.sendall(command)
    os.closerange(0, 2)  # Whoever is at the other end of a pipe must notice when the fork closes it.

    def pass_on(number, frame):
        try:  # noqa: SIM105 (contextlib is slow to import)
            connection.send(bytes([number]))
        except OSError:
            pass  # The fork has ended, and its status is waiting to be read.

    for number in _PASSED_ON:
        signal.signal(number, pass_on)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _PASSED_ON)

    status = int(connection.recv(16))
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    os._exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])
