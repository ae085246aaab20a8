import { h, notice } from "../ui/dom.js";
import { text } from "../ui/fields.js";

/** A key or signing secret, which the service gives only once. */
export const secret = (label, value) =>
  notice(
    h(
      ".stack",
      text(label, { value, readonly: true, onfocus: ({ target }) => target.select() }),
      h("p", "Copy it now. It is not shown again."),
    ),
  );
