// Written by "byheart setup", and removed by "byheart uninstall". It only passes events to byheart's hook.
import { spawnSync } from "node:child_process"

const [program, ...programArguments] = ["HOOK"]

export const Byheart = async ({ directory }) => {
  const hook = (event, session, fields = {}) => {
    try {
      const input = JSON.stringify({ hook_event_name: event, session_id: session, cwd: directory, ...fields })
      const { stdout } = spawnSync(program, programArguments, { input, encoding: "utf8", timeout: 2000 })
      return JSON.parse(stdout || "{}").hookSpecificOutput ?? {}
    } catch {
      return {} // whatever happens, the agent goes on
    }
  }
  // OpenCode doesn't store the system prompt, so each session's L0 is added to every request.
  const standing = new Map()
  const start = (session, source) => standing.set(session, hook("SessionStart", session, { source }).additionalContext)
  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (!standing.has(sessionID)) start(sessionID, "startup")
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      const text = typed.length && hook("UserPromptSubmit", sessionID, { prompt }).additionalContext
      if (text) parts.push({ id: `${parts.at(-1).id}b`, sessionID, messageID: message.id, type: "text", synthetic: true, text })
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (standing.get(sessionID)) system.push(standing.get(sessionID))
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!/^(TOOLS)$/.test(tool)) return
      const reason = hook("PreToolUse", sessionID, { tool_name: tool, tool_input: args }).permissionDecisionReason
      if (reason) throw new Error(reason)
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      if (!/^(SHELLS)$/.test(tool) || typeof result?.output !== "string") return
      const tool_response = { output: result.output, exit: result.metadata?.exit }
      const fix = hook("PostToolUse", sessionID, { tool_name: tool, tool_input: args, tool_response }).additionalContext
      if (fix) result.output += `\n\n${fix}`
    },
    event: async ({ event }) => {
      if (event.type === "session.compacted") start(event.properties.sessionID, "compact")
      if (event.type === "session.idle") hook("SessionEnd", event.properties.sessionID)
    },
    dispose: async () => {
      for (const session of [...standing.keys()].slice(-1)) hook("SessionEnd", session)
    },
  }
}
