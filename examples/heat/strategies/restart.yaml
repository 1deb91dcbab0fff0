# A history, and checkpoints from which a killed run goes on when it is started again.
include: history.yaml
checkpoints:
  state:
    data: [step, temperature]
    save_on: step_done
    when: '$step % 50 = 0'
    restore_on: restart
    levels:
      global: {dir: out/restart}
