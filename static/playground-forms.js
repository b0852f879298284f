// The tools' forms: which are offered, the call that one holds, and what is typed in them.

const tools = document.getElementById("tools");

function fieldsOf(form) {
  return [...form.elements].filter((field) => field.name);
}

function valueOf(field) {
  switch (field.dataset.kind) {
    case "number":
      return field.valueAsNumber;
    case "list":
      return field.value.split(",").map((item) => item.trim());
    case "json":
      // Text that is not JSON goes as it is, and the tool says what it expected.
      try {
        return JSON.parse(field.value);
      } catch {
        return field.value;
      }
    default:
      return field.value;
  }
}

export const forms = [...tools.querySelectorAll("form")];

function formOf(tool) {
  return forms.find((form) => form.dataset.tool === tool && !form.hidden);
}

export function offerTools(taskId) {
  for (const form of tools.querySelectorAll("form[data-tasks]")) {
    form.hidden = !form.dataset.tasks.split(" ").includes(taskId);
  }
}

// Returns the action, and each of its arguments as it was typed.
export function callIn(form) {
  const fields = fieldsOf(form).filter((field) => field.value !== "" || field.type === "textarea");
  const args = Object.fromEntries(fields.map((field) => [field.name, valueOf(field)]));
  const typed = Object.fromEntries(fields.map((field) => [field.name, field.value]));
  return { action: { tool: form.dataset.tool, args }, typed };
}

// Puts a call back into its form, and returns the form's first field.
export function fill({ action, typed }) {
  const form = formOf(action.tool);
  const fields = form ? fieldsOf(form) : [];
  for (const field of fields) field.value = Object.hasOwn(typed, field.name) ? typed[field.name] : "";
  return fields[0];
}

// Empties the form of a call that has been answered, unless the player has typed on meanwhile.
export function clear({ action, typed }) {
  const form = formOf(action.tool);
  if (form && JSON.stringify(callIn(form).typed) === JSON.stringify(typed)) form.reset();
}
