// Swagger UI's headings go from h1 to h3, which confuses a screen reader.
const withHeading = (Routes, { React: { createElement } }) => (props) =>
  createElement("div", null, createElement("h2", null, "Routes"), createElement(Routes, props));

SwaggerUIBundle({
  url: "/openapi.json",
  dom_id: "#reference",
  plugins: [() => ({ wrapComponents: { operations: withHeading } })],
  syntaxHighlight: false,
  validatorUrl: null, // or it would send the spec's address to another host
});
