"""What the tests of kernfit why share."""
import json
import re

import pytest


@pytest.fixture(scope="session")
def why(kernfit, nvcc):
    """Returns the JSON for sm_90."""
    def explain(*arguments, **options):
        answer = json.loads(kernfit("why", "--json", "--arch", "sm_90", *arguments, **options).stdout)
        assert answer["schema"] == 1
        for kernel in answer["kernels"]:
            known = sum(item["bytes"] or 0 for item in kernel["objects"])
            if kernel["stack_bytes"] is not None:
                assert known + kernel["padding_bytes"] + kernel["unattributed_bytes"] == kernel["stack_bytes"], kernel
        return answer
    return explain


def kernels_named(answer, name):
    return [kernel for kernel in answer["kernels"] if re.search(rf"\b{name}(<|\(|$)", kernel["name"])]


def objects_of(answer, name):
    (kernel,) = kernels_named(answer, name)
    return kernel["objects"]


def fix_of(item, kind):
    return next((fix for fix in item["fixes"] if fix["kind"] == kind), None)


def flowing(text):
    return " ".join(text.split())
