"""Tells the front what CloudFormation has made, at /_deployed: the functions, their queues, what calls them, and who may do what."""

import io
import json
import os
import threading
import zipfile
from hashlib import sha256

from moto.awslambda.models import lambda_backends
from moto.cloudformation.models import cloudformation_backends
from moto.cloudformation.parsing import clean_json
from moto.core import DEFAULT_ACCOUNT_ID as ACCOUNT
from moto.iam.models import iam_backends
from werkzeug.wrappers import Response

REGION = "us-east-1"
WIRING = ("Events::Rule", "Scheduler::Schedule", "Lambda::Function", "Lambda::Permission", "S3::Bucket")
unpacking = threading.Lock()


def beside(moto):
    def app(environ, start_response):
        if environ["PATH_INFO"] != "/_deployed":
            return moto(environ, start_response)
        return Response(json.dumps(describe()), mimetype="application/json")(environ, start_response)

    return app


def describe():
    functions = lambda_backends[ACCOUNT][REGION]
    stacks = list(cloudformation_backends[ACCOUNT][REGION].stacks.values())
    return {
        "functions": [{**each.get_configuration(), "Folder": unpacked(each)} for each in functions.list_functions()],
        "mappings": [each.get_configuration() for each in functions.list_event_source_mappings(None, None)],
        "stacks": {stack.name: stack.stack_id for stack in stacks},
        "policies": policies(stacks),
        "resources": [each for stack in stacks for each in wiring(stack.resource_map)],
    }


def wiring(resources):
    """What a template says of events, with its references filled in. moto's own models keep only some of it."""
    for name, resource in resources._resource_json_map.items():
        if resource["Type"].removeprefix("AWS::") in WIRING:
            made = resources._parsed_resources.get(name)
            yield {**clean_json(resource, resources), "Id": getattr(made, "physical_resource_id", None)}


def unpacked(function):
    folder = os.path.abspath(f"code/{sha256(function.code_sha_256.encode()).hexdigest()}")
    with unpacking:
        if not os.path.exists(folder):
            zipfile.ZipFile(io.BytesIO(function.code_bytes)).extractall(folder)
    return folder


def policies(stacks):
    """By the access key of whoever has them: a role's name, or operator-STACK."""
    iam = iam_backends[ACCOUNT]["global"]
    documents = {role.name: list(role.policies.values()) for role in iam.roles.values()}
    for stack in stacks:
        for output in stack.outputs or []:
            if output["OutputKey"] == "OperatorPolicy":
                documents[f"operator-{stack.name}"] = [iam.get_policy(output["OutputValue"]).versions[-1].document]
    return {key: [json.loads(each) if isinstance(each, str) else each for each in found] for key, found in documents.items()}
