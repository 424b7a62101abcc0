"""A kept process that tells each run its environment, and answers a message with the same."""

import os

from lake.server.kept_side import attend


def echo(run):
    for message in run.messages(variables=dict(os.environ)):
        run.send(message)


attend(echo)
