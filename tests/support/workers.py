"""Work for other processes, which can import this module but not a test's own."""


def played(batch):
    out = batch.reset()
    for _ in range(6):
        out = batch.step(out.action_mask.argmax(1))
    return out.observation.tobytes()


def play_and_send(batch, results):
    results.put(played(batch))
