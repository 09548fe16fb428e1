"""What a coding tool runs at every tool call: `usagectl hook TOOL`. Whatever goes wrong, the agent goes on."""
