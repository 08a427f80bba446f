// A Bedrock id goes into an IAM policy, where it must not be a wildcard.
export const modelNamePattern = /^(none|bedrock:[\w.:/-]+|(anthropic|openai|openai-compatible):\S+)$/;

export const modelNameRemedy = 'must be none, bedrock:ID, anthropic:ID, openai:ID or openai-compatible:ID';
