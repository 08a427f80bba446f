"""Serves moto on a free loopback port, and prints the port. Usage: serve.py URL_OF_THE_FRONT"""

import logging
import os
import sys
import threading

from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

import agentcore  # noqa: F401
import deployed
import patch_executions
import patch_services


def leave_with_the_parent():
    sys.stdin.read()
    os._exit(0)


patch_services.apply()
patch_executions.apply(front_url=sys.argv[1])
logging.getLogger("werkzeug").setLevel(logging.ERROR)
threading.Thread(target=leave_with_the_parent, daemon=True).start()

server = make_server("127.0.0.1", 0, deployed.beside(DomainDispatcherApplication(create_backend_app)), threaded=True)
print(server.port, flush=True)
os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
server.serve_forever()
