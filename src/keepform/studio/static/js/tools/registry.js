// The tools by id. It imports none of them, so that they can import what imports it.

import { options } from "../state/options.js";

export const TOOLS = [];
export const toolNamed = (id = options.tool) => TOOLS.find((tool) => tool.id === id);
