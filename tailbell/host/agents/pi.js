// The extension for Pi. It follows plugin_start.js.

export default function (pi) {
  let inTurn = false // a retry starts the agent again, within the turn
  let stopReason

  function on(name, handler) {
    pi.on(name, harmless((event, context) => {
      const session = { session_id: context.sessionManager.getSessionId(), cwd: context.cwd, hasUI: context.hasUI }
      return handler(event, (fields) => sendToHook({ hook_event_name: name, ...session, ...fields }))
    }))
  }

  on("agent_start", (_, send) => {
    if (!inTurn) send()
    inTurn = true
  })
  on("agent_end", ({ messages }) => {
    stopReason = messages.findLast((message) => message.role === "assistant")?.stopReason
  })
  on("agent_settled", ({ aborted }, send) => {
    send({ stopReason: aborted ? "aborted" : stopReason })
    inTurn = false
  })
  // Between turns a dialog comes from a command that the user has just typed.
  on("ui_prompt_start", ({ kind, title }, send) => inTurn && send({ kind, title }))
  on("ui_prompt_end", (_, send) => inTurn && send())
  on("session_shutdown", ({ reason }, send) => {
    if (reason !== "reload") send({ reason })
    return allSent()
  })
}
