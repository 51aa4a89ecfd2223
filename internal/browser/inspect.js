// Looks at the page once on behalf of a step, and answers with a sighting (see page.go).
async function inspect({ action, target, value }, origin) {
  class Unmet extends Error {}
  class Final extends Unmet {}

  const CONTROLS = "a[href], button, input, select, textarea, summary, label, [role], [onclick], [tabindex]";
  const PICKERS = ["date", "datetime-local", "month", "week", "time", "color", "range"];
  const UNTYPED = ["checkbox", "radio", "file", "button", "submit", "reset", "image"];

  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  const fold = (text) => tidy(text).toLowerCase(); // a style sheet may change the case
  const frame = () => new Promise((done) => (requestAnimationFrame(done), setTimeout(done, 200)));
  const name = (element) => `<${element.localName}${element.id ? ` id="${element.id}"` : ""}>`;

  // The elements under a root, those in open shadow trees included.
  function below(root) {
    const own = [...root.querySelectorAll("*")];
    return [root, ...own].flatMap((node) => (node.shadowRoot ? below(node.shadowRoot) : [])).concat(own);
  }

  function holds(outer, node) {
    while (node && node !== outer) node = node.assignedSlot ?? node.parentNode ?? node.host;
    return Boolean(node);
  }

  function isVisible(element) {
    const { width, height } = element.getBoundingClientRect();
    if (width > 0 && height > 0) return element.checkVisibility({ visibilityProperty: true });
    // A box of no size shows what floats in it or overflows it.
    return getComputedStyle(element).overflow === "visible" && [...element.children].some(isVisible);
  }

  function shownText(element) {
    if (element.matches("select")) return element.selectedOptions[0]?.label;
    if (element.matches("input[type=checkbox], input[type=radio], input[type=password]")) return "";
    return element.matches("input, textarea") ? element.value : (element.innerText ?? element.textContent);
  }

  // "Count: 1" is not in "Count: 10". Only Latin letters count, as not every script has spaces.
  function hasWords(text, words) {
    const kind = (character = "") => (/\d/.test(character) ? "digit" : /\p{Script=Latin}/u.test(character) ? "letter" : "");
    const joins = (inner, outer) => kind(inner) !== "" && kind(inner) === kind(outer);
    for (let at = text.indexOf(words); at >= 0; at = text.indexOf(words, at + 1)) {
      if (!joins(words[0], text[at - 1]) && !joins(words.at(-1), text[at + words.length])) return true;
    }
    return false;
  }

  function byText(elements, fits) {
    const names = (element) => [shownText(element), ...["aria-label", "placeholder", "alt", "title"].map((a) => element.getAttribute(a))];
    const found = elements.filter((element) => names(element).some((text) => fits(fold(text))));
    const outer = new Set(found.map((element) => element.parentElement));
    const innermost = found.filter((element) => !outer.has(element));
    // Of a heading and a button with the same words, the button is meant.
    const rank = (element) => (element.closest("a[href], button, input, select, textarea, summary, label") ? 0 : element.closest(CONTROLS) ? 1 : 2);
    return innermost.sort((a, b) => rank(a) - rank(b));
  }

  function bySelector(elements) {
    try {
      document.documentElement.matches(target);
    } catch {
      // Taken for text, another tool's selector would be absent from any page.
      if (/^(\/\/|\w+=)|\S:[\w-]+\(|:visible|>>/.test(target)) throw new Final("the target is not plain CSS; use a standard selector, or just the text");
      return [];
    }
    return elements.filter((element) => element.matches(target));
  }

  // The visible elements that the target names: by their whole text, as a selector, or by some words.
  function matches() {
    const elements = below(document).filter(isVisible);
    const [, quoted, bare] = target.match(/^text=(?:["'](.*)["']|(.*))$/s) ?? [];
    const words = fold(quoted ?? bare ?? target);
    const ways = [
      () => byText(elements, (text) => text === words),
      () => ((quoted ?? bare) ? [] : bySelector(elements)),
      () => byText(elements, (text) => hasWords(text, words)),
    ];
    return ways.reduce((found, way) => (found.length ? found : way()), []);
  }

  function required() {
    const found = matches();
    if (!found.length) throw new Unmet("no visible element matches");
    return found;
  }

  function usable(element) {
    if (element.closest(":disabled, [aria-disabled=true], [inert]")) throw new Unmet(`${name(element)} is disabled`);
    return element;
  }

  function centre(element) {
    const box = [...element.getClientRects()].find(({ width, height }) => width && height) ?? element.getBoundingClientRect();
    return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  }

  function choose(field, chosen) {
    field.value = chosen;
    if (chosen !== "" && field.value === "") throw new Final(`${name(field)} does not take that value`);
    for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
    return {};
  }

  const here = () => (location.origin === origin ? location.href.slice(origin.length) : location.href);

  const actions = {
    open() {
      if (document.readyState !== "complete") throw new Unmet("the page did not finish loading");
    },
    async click() {
      const element = usable(required()[0]);
      element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      await frame();
      const before = centre(element);
      await frame();
      const { x, y } = centre(element);
      if (Math.hypot(x - before.x, y - before.y) > 1) throw new Unmet(`${name(element)} keeps moving`);
      const hit = element.getRootNode().elementFromPoint?.(x, y);
      if (!hit) throw new Unmet(`${name(element)} is out of reach`);
      const control = element.closest("a[href], button, label") ?? element;
      if (!holds(control, hit) && hit.closest("label")?.control !== element) throw new Unmet(`${name(element)} is covered by ${name(hit)}`);
      return { x, y };
    },
    fill() {
      const takesText = (e) => e.isContentEditable || (e.matches("input, textarea, select") && !UNTYPED.includes(e.type));
      const found = required().map((element) => element.closest("label")?.control ?? element);
      const field = found.find(takesText);
      if (!field) throw new Unmet(`${name(found[0])} takes no text`);
      if (usable(field).readOnly) throw new Unmet(`${name(field)} is read-only`);
      field.focus();
      if (field.matches("select")) {
        const options = [...field.options].filter((option) => !option.disabled);
        const option = options.find((o) => fold(o.label) === fold(value)) ?? options.find((o) => o.value === value);
        if (!option) throw new Unmet(`the options are ${options.map((o) => o.label).join(", ")}`);
        return choose(field, option.value);
      }
      if (PICKERS.includes(field.type)) return choose(field, value);
      if (field.isContentEditable) getSelection().selectAllChildren(field);
      else field.select();
      return { typed: true };
    },
    press() {
      if (!tidy(target)) return;
      const [element] = required();
      usable(element.closest("label")?.control ?? element.closest(CONTROLS) ?? element).focus();
    },
    expect_text() {
      const scopes = tidy(target) ? required() : [document.documentElement];
      const shows = (element) => isVisible(element) && hasWords(fold(shownText(element)), fold(value));
      if (scopes.some((scope) => shows(scope) || below(scope).some(shows))) return;
      throw new Unmet(tidy(target) ? `${name(scopes[0])} shows "${tidy(shownText(scopes[0]))}"` : "that text does not show");
    },
    expect_visible() {
      required();
    },
    expect_absent() {
      if (document.readyState === "loading") throw new Unmet("the page did not finish loading");
      const [element] = matches();
      if (element) throw new Unmet(`${name(element)} is visible`);
    },
    expect_url() {
      const want = new URL(target, origin);
      const path = (url) => url.pathname.replace(/\/$/, "");
      const fits = (part) => !want[part] || want[part] === location[part];
      if (location.origin !== origin || path(want) !== path(location) || !fits("search") || !fits("hash")) throw new Unmet(`the address is ${here()}`);
    },
    describe() {
      const shadows = below(document).flatMap((element) => [...(element.shadowRoot?.children ?? [])]);
      return { url: here(), text: tidy([document.body ?? document.documentElement, ...shadows.filter(isVisible)].map(shownText).join(" ")) };
    },
    async rest() {
      await frame();
      const ending = document.getAnimations().filter((animation) => animation.effect?.getComputedTiming().endTime < Infinity);
      await Promise.race([Promise.allSettled(ending.map((a) => a.finished)), new Promise((done) => setTimeout(done, 1000))]);
    },
  };

  try {
    return (await actions[action]()) ?? {};
  } catch (error) {
    if (error instanceof Unmet) return { unmet: error.message, final: error instanceof Final };
    throw error;
  }
}
