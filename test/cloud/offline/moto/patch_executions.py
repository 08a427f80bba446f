"""Where moto 5.1.22 executes a state machine differently from AWS, or too slowly to test with."""

import copy
import functools
import json
import threading
import time
from http.client import HTTPConnection
from types import SimpleNamespace

import boto3
from botocore.config import Config
from moto.core.config import default_user_config
from moto.core.exceptions import JsonRESTError
from moto.stepfunctions.parser import models
from moto.stepfunctions.parser.asl.component.state.exec.execute_state import ExecutionState
from moto.stepfunctions.parser.asl.component.state.exec.state_task import lambda_eval_utils
from moto.stepfunctions.parser.asl.component.state.exec.state_task.service import state_task_service_sfn as child_tasks
from moto.stepfunctions.parser.asl.component.state.exec.state_task.service.state_task_service_callback import (
    StateTaskServiceCallback,
)
from moto.stepfunctions.parser.asl.eval.callback.callback import CallbackConsumerTimeout, CallbackEndpoint
from moto.stepfunctions.parser.asl.utils import json_path
from moto.stepfunctions.parser.backend.execution import BaseExecutionWorkerCommunication
from moto.stepfunctions.parser.backend.execution_worker import ExecutionWorker
from moto.stepfunctions.responses import EmptyResult, StepFunctionResponse


def apply(front_url):
    default_user_config["stepfunctions"] = {"execute_state_machine": True}
    client_for = call_the_front_as_the_role(front_url)
    start_quickly()
    count_retries_for_each_visit()
    stop_at_once()
    give_each_attempt_a_token()
    hear_every_answer()
    run_children(client_for)
    report_endings(front_url)


def around(owner, name):
    """Replaces a method with a function that gets the original first."""

    def install(replacement):
        original = getattr(owner, name)
        setattr(owner, name, lambda *args, **keywords: replacement(original, *args, **keywords))

    return install


def call_the_front_as_the_role(front_url):
    one_at_a_time = threading.Lock()
    config = Config(parameter_validation=False, retries={"total_max_attempts": 1}, read_timeout=900, proxies={})

    @functools.cache
    def client(service, region, role):
        keys = {"aws_access_key_id": role, "aws_secret_access_key": "offline"}
        return boto3.client(service, region, endpoint_url=front_url, config=config, **keys)

    def client_for(region, service, state_credentials):
        with one_at_a_time:
            return client(service, region, state_credentials.role_arn.split("/")[-1])

    lambda_eval_utils.boto_client_for = child_tasks.boto_client_for = client_for
    return client_for


def start_quickly():
    # Each start would copy every earlier execution, and parse the definition and its paths again.
    models.copy = SimpleNamespace(deepcopy=copy.copy)
    models.AmazonStateLanguageParser.parse = staticmethod(functools.cache(models.AmazonStateLanguageParser.parse))
    json_path.parse = functools.cache(json_path.parse)

    def has_begun(worker):
        return getattr(worker, "env", None) is not None and worker.env._program_state is not None

    # Until it has begun, an execution can neither be stopped nor asked for a token.
    @around(ExecutionWorker, "start")
    def _(start, worker):
        start(worker)
        while not has_begun(worker):
            time.sleep(0.001)

    @around(models.StepFunctionsParserBackend, "_get_executions")
    def _(executions, backend, *_status):
        return [each for each in executions(backend) if has_begun(each.exec_worker) and each.exec_worker.env.is_running()]


def count_retries_for_each_visit():
    @around(ExecutionState, "_eval_state")
    def _(visit, state, env):
        for key in [key for key in env.heap if key.startswith(("MaxAttemptsDecl", "BackoffRateDecl"))]:
            del env.heap[key]
        visit(state, env)


def stop_at_once():
    @around(models.Execution, "stop")
    def _(stop, execution, **why):
        stop(execution, **why)
        for waiting in list(execution.exec_worker.env.callback_pool_manager._pool.values()):
            waiting.interrupt_all()

    # The task that a stop cuts off has not failed.
    @around(ExecutionState, "_evaluate_with_timeout")
    def _(attempt, state, env):
        try:
            attempt(state, env)
        except Exception:
            if env.is_running():
                raise
            env.stack.append({})


def give_each_attempt_a_token():
    @around(StateTaskServiceCallback, "_evaluate_with_timeout")
    def _(attempt, state, env):
        if state.resource.condition != "waitForTaskToken":
            return attempt(state, env)
        token = env.callback_pool_manager.add(env.states.context_object.update_task_token())
        try:
            return attempt(state, env)
        finally:
            token.report(CallbackConsumerTimeout())

    for name in ("InvalidToken", "TaskDoesNotExist", "TaskTimedOut"):
        setattr(models, name, functools.partial(JsonRESTError, name, "No task waits for this token."))


def hear_every_answer():
    # An answer or a heartbeat can come before the call that handed out the token has returned.
    @around(CallbackEndpoint, "setup_heartbeat_endpoint")
    def _(set_up, token, heartbeat_seconds):
        heartbeats = set_up(token, heartbeat_seconds)
        if token.get_outcome():
            heartbeats.notify()
        return heartbeats

    @around(CallbackEndpoint, "notify_heartbeat")
    def _(beat, token):
        beat(token)
        return True

    def fail_with_the_cause(call):
        call.stepfunction_backend.send_task_failure(*map(call._get_param, ("taskToken", "error", "cause")))
        return EmptyResult()

    StepFunctionResponse.send_task_failure = fail_with_the_cause


def run_children(client_for):
    # A definition writes "Name" where this one API has "name".
    def recase(fields, first_letter):
        for name in list(fields):
            fields[first_letter(name[0]) + name[1:]] = fields.pop(name)

    @around(child_tasks.StateTaskServiceSfn, "_normalise_parameters")
    def _(normalise, state, parameters, **rest):
        normalise(state, parameters, **rest)
        recase(parameters, str.lower)

    child_tasks.StateTaskServiceSfn._normalise_response = lambda _state, response, **_rest: recase(response, str.upper)

    @around(child_tasks.StateTaskServiceSfn, "_eval_integration_pattern")
    def _(wait_for_the_child, state, env, **task):
        child = env.stack[-1]["ExecutionArn"]
        try:
            wait_for_the_child(state, env, **task)
        finally:
            if not env.is_running():
                machines = client_for(task["resource_runtime_part"].region, "stepfunctions", task["state_credentials"])
                machines.stop_execution(executionArn=child)


def report_endings(front_url):
    """Step Functions tells EventBridge when an execution has ended."""

    @around(BaseExecutionWorkerCommunication, "terminated")
    def _(end, communication):
        end(communication)
        described = {"output": None, "outputDetails": None, "error": None, "cause": None}
        described |= communication.execution.to_describe_output()
        del described["traceHeader"]
        described |= {"status": communication.execution.status, "stopDate": time.time() * 1000 // 1}
        described["startDate"] = communication.execution.start_date.timestamp() * 1000 // 1
        front = HTTPConnection(front_url.removeprefix("http://"))
        front.request("POST", "/_execution", json.dumps(described))
        front.getresponse().close()
