"""Time the page in Chromium, from a click to the frame that shows the move."""

import statistics
import tempfile

from support.browser import launched, new_game, persons_turn, serving

MOVES = 60
BOARDS = [("ice_dice", {}), ("glacier_collapse", {}), ("glacier_collapse", {"size": 60})]
TIMED_CLICK = """async () => {
  const squares = [...document.querySelectorAll("#targets .square:not(.risky)")];
  const listed = document.querySelector("#moves button");
  const button = squares.at(-1) ?? listed ?? document.querySelector("#place");
  const began = performance.now();
  await new Promise((shown) => {
    new MutationObserver(shown).observe(document.querySelector("#moment"), { childList: true });
    button.click();
  });
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  return performance.now() - began;
}"""

if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as data,
        serving("--data", data) as address,
        launched("chromium") as browser,
    ):
        page = browser.new_page()
        page.goto(address)
        persons_turn(page)
        for game, options in BOARDS:
            new_game(page, game, ["person", "person"], **options)
            times = []
            while len(times) < MOVES and persons_turn(page):
                page.wait_for_timeout(500)  # for the last move's animation
                times.append(page.evaluate(TIMED_CLICK))
            median, most = statistics.median(times), max(times)
            print(f"{game} {options}: median {median:.0f} ms, at most {most:.0f}")
