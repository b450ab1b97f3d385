"""Listening for TCP connections, with messages that name the cause of a failure."""

import errno
import os
import socket

from .errors import KinepatchError


def tcp_listener(host: str, port: int) -> socket.socket:
    if not host.strip():  # A socket would take this to mean every network.
        raise KinepatchError("The host is empty. Give an address, such as 127.0.0.1.")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            advice = "Close the program that has it, or choose another port."
            raise KinepatchError(f"The port {port} is in use. {advice}") from None
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such host"
        raise KinepatchError(f"It cannot listen on {host}, port {port}: {cause}.") from None
