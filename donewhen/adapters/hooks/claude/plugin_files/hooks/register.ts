// What command hooks cannot do: act in mid-turn, show an indicator, stop a turn, and wake an idle session.
// It holds no rule. Calls go to the driver through hook.sh, and its signals are carried out here.
import type { Register } from 'claude-code'

const IDLE_MS = 3000

let canWake = false
let turn: string | undefined
let lastTurnEnded = 0
let prompt = ''
let listeners = 0
let planMode: Promise<void> | undefined

// The host refuses to run a command of ours until it has finished with the one that we are answering.
async function enterPlanMode($, tries = 25): Promise<void> {
  try {
    await new Promise((done, failed) => {
      $.clock.after(100, () => void $.command.run({ command: 'plan' }).then(done, failed))
    })
  } catch {
    if (tries > 1) return enterPlanMode($, tries - 1)
    show($, 'Plan mode could not be restored. Shift+Tab changes it.')
  }
}

function submitWhenIdle($) {
  $.clock.after(1, async () => {
    await planMode
    if (turn || !prompt) return
    const text = prompt
    prompt = ''
    void $.prompt.submit({ text })
  })
}

function show($, text: string) {
  for (const line of text.split('\n')) $.ui.log(line)
}

function obey($, signal, answer) {
  if ('answer' in signal) answer(signal.answer)
  if ('show' in signal) show($, signal.show)
  if ('systemMessage' in signal) show($, signal.systemMessage)
  if ('indicate' in signal) $.ui.status(signal.indicate || undefined)
  if ('abort' in signal && turn) void $.turn.abort({ turnId: turn })
  if ('plan' in signal) planMode = enterPlanMode($)
  if ('wake' in signal) {
    prompt = signal.wake
    submitWhenIdle($)
  }
}

async function call($, when: string, event: string, text = '', answer = (_?: string) => {}) {
  const listens = event === 'Command' || event === 'Listen'
  if (listens) listeners++
  try {
    const input = JSON.stringify({
      hook_event_name: event,
      text,
      root: await $.session.root(),
      permission_mode: (await $.state.get({ plugin: 'engine', key: 'mode' }))?.value,
      can_wake: canWake,
      in_turn: turn !== undefined,
      idle_since_ms: lastTurnEnded,
    })
    const env = { CLAUDE_CODE_SESSION_ID: await $.session.id(), CLAUDE_PID: '' }
    let unread = ''
    for await (const chunk of $.process.spawn({ argv: ['sh', `${$.plugin.root}/hook.sh`, when], env, input })) {
      if (chunk.stream !== 'stdout') continue
      const lines = (unread + chunk.text).split('\n')
      unread = lines.pop() ?? ''
      for (const line of lines) obey($, JSON.parse(line), answer)
    }
  } finally {
    if (listens && --listeners === 0) prompt = ''
    answer()
  }
}

export const register: Register = on => {
  on('session.start', async ($, e, next) => {
    // `claude -p` would exit before a deferred prompt, so there the skill of the same name serves.
    canWake = e.isInteractive
    if (canWake) {
      await $.command.register({
        name: 'donewhen',
        description: 'Keep working until checks and a separate judge show that the job is done',
        argumentHint: '[CONDITION [--check CMD] [--turns N] | pause | resume | edit | take | clear | help]',
        immediate: true,
      })
    }
    return next(e)
  })

  on('command.run', { command: ['donewhen', 'donewhen:donewhen'] }, async ($, e, next) => {
    const event = canWake ? 'Command' : 'QuickCommand'
    const text = await new Promise<string | undefined>(answer => void call($, 'always', event, e.args, answer))
    if (text) return { text, isTextDisplayOnly: true }
    return canWake ? {} : next(e)
  })

  on('turn.start', ($, e, next) => {
    if (e.agentId !== undefined) return next(e)
    turn = e.turnId
    if (listeners === 0) {
      $.ui.status(undefined)
      void call($, 'driver', 'Listen')
    }
    return next(e)
  })

  on('turn.complete', ($, e, next) => {
    if (e.turnId !== turn) return next(e)
    turn = undefined
    const ended = (lastTurnEnded = Date.now())
    if (prompt) submitWhenIdle($)
    // Some endings, such as that at --max-turns, fire no command hook.
    if (listeners) $.clock.after(IDLE_MS, () => void (!turn && ended === lastTurnEnded && call($, 'driver', 'Idle')))
    return next(e)
  })

  on('session.load', async ($, e, next) => {
    const loaded = await next(e)
    if (e.messages && 'id' in loaded) await call($, 'goal', 'Rewind', e.messages.at(-1)?.handle)
    return loaded
  })

  on('session.end', ($, e, next) => {
    $.ui.status(undefined)
    return next(e)
  })
}
