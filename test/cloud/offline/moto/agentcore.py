"""moto has no AgentCore. It finds this resource by its base class, and a test plays the browser's sessions itself."""

from moto.core.common_models import CloudFormationModel


class AgentCoreBrowser(CloudFormationModel):
    __module__ = "moto.apigatewayv2.models"
    cloudformation_type = staticmethod(lambda: "AWS::BedrockAgentCore::BrowserCustom")
    cloudformation_name_type = staticmethod(lambda: "Name")
    has_cfn_attr = staticmethod(lambda name: name in ("BrowserId", "BrowserArn"))
    create_from_cloudformation_json = classmethod(lambda cls, name, *_args, **_keywords: cls(name))

    def __init__(self, name):
        self.physical_resource_id = f"{name}-AbCdEf1234"

    def get_cfn_attribute(self, name):
        prefix = "arn:aws:bedrock-agentcore:us-east-1:123456789012:browser-custom/" if name == "BrowserArn" else ""
        return prefix + self.physical_resource_id
