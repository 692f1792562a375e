"""Appends each task's result, as a line of JSON, to the file in KEYWARD_TEST_RESULTS."""

import json
import os

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "results"

    def v2_runner_on_ok(self, result, **extra):
        with open(os.environ["KEYWARD_TEST_RESULTS"], "a", encoding="utf-8") as file:
            print(json.dumps({**result._result, **extra}, default=str), file=file)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self.v2_runner_on_ok(result, failed=True)

    v2_runner_on_unreachable = v2_runner_on_failed
