import { page } from "./context.js";
import { fill } from "./ui/regions.js";

fill(document.getElementById("content"), async () => (await import(`./pages/${page}.js`)).default());
