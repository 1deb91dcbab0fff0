/**
 * Makes a double click one step. Its first click may remove a row or close a dialog, and its second
 * would land on whatever has moved under the pointer. Only a box, or a control with `data-repeats`,
 * takes a second click, and only if it took the first.
 */
export function ignoreSecondClicks() {
  let first: Element | null = null;
  addEventListener(
    "click",
    (event) => {
      const target = event.target as Element;
      if (event.detail <= 1) first = target;
      else if (!target.closest("[data-repeats], label, input, select")?.contains(first)) {
        event.preventDefault();
        event.stopPropagation();
      }
    },
    { capture: true },
  );
}
