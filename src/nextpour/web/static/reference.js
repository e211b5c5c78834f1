// With no validatorUrl, Swagger UI would send the spec's address to another host.
SwaggerUIBundle({ url: "/openapi.json", dom_id: "#reference", validatorUrl: null });
