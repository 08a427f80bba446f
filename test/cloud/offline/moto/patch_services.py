"""Where moto 5.1.22 differs from AWS, or is too slow to test with, outside the execution of state machines."""

import copy

from moto import settings
from moto.cloudformation.models import Stack
from moto.cloudformation.utils import get_stack_from_s3_url
from moto.core.common_models import CloudFormationModel
from moto.dynamodb.models.table import Table
from moto.events.models import Rule
from moto.s3.models import FakeMultipart
from moto.sqs.models import Queue
from moto.stepfunctions import models as inert_machines
from moto.stepfunctions.parser.models import stepfunctions_parser_backends


class HttpApi(CloudFormationModel):
    """moto skips an HTTP API, and then fails on the output that names its address. gateway.ts plays the API itself."""

    __module__ = "moto.apigatewayv2.models"
    physical_resource_id = "offline"
    cloudformation_type = staticmethod(lambda: "AWS::ApiGatewayV2::Api")
    cloudformation_name_type = staticmethod(lambda: "Name")
    has_cfn_attr = staticmethod(lambda name: name == "ApiEndpoint")
    get_cfn_attribute = staticmethod(lambda _name: "https://offline.invalid")
    create_from_cloudformation_json = classmethod(lambda cls, *_args, **_keywords: cls())


def apply():
    keep_away_from_docker()
    update_nested_stacks_in_place()
    mark_checksums_of_parts()
    query_one_partition()
    # It takes a scheduled rule to match every event, and then fails because it cannot call a function. The front fires the rules.
    Rule.send_to_targets = lambda *_args, **_keywords: None
    # CloudFormation would put its machines where none is ever executed.
    inert_machines.stepfunctions_backends = stepfunctions_parser_backends


def keep_away_from_docker():
    settings.moto_server_host = lambda: "http://127.0.0.1"
    # A queue that knows of a mapping starts the function in a container. The front reads the queue instead.
    Queue.lambda_event_source_mappings = property(lambda _queue: {}, lambda _queue, _mappings: None)


def update_nested_stacks_in_place():
    """moto makes a new one, which loses the executions of its machine."""

    def update(original_resource, cloudformation_json, account_id, **_rest):
        properties = cloudformation_json["Properties"]
        template = get_stack_from_s3_url(properties["TemplateURL"], account_id, "aws")
        original_resource.update(template, parameters=properties.get("Parameters"))
        return original_resource

    Stack.update_from_cloudformation_json = staticmethod(update)


def mark_checksums_of_parts():
    """S3 ends a checksum that is made of its parts' with their number. Without that, the SDK finds it wrong."""
    complete = FakeMultipart.complete

    def complete_and_mark(upload, parts):
        content, etag, checksum = complete(upload, parts)
        return content, etag, checksum and f"{checksum}-{etag.split('-')[1]}"

    FakeMultipart.complete = complete_and_mark


def query_one_partition():
    """moto reads the whole table for each query, so a stack would get slower with every run that it has stored."""
    query = Table.query

    def query_the_partition(table, hash_key, *args, **keywords):
        partition = copy.copy(table)
        partition.items = {hash_key: table.items.get(hash_key, {})}
        return query(partition, hash_key, *args, **keywords)

    Table.query = query_the_partition
