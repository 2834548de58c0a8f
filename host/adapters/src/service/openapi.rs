//! The OpenAPI document, derived from the routes and their types.

use axum::Json;
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};
use utoipa::openapi::{Content, OpenApi as Document, Ref, RefOr, Required, ResponseBuilder};
use utoipa::{Modify, OpenApi, ToSchema};

use super::refusal::RefusalBody;
use super::{approvals, emit, monitoring};

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Hookcell",
        version = "1",
        description = "Judges the steps of AI agents, as contexts of the Agent Hooks 0.1 contract.",
        license(name = "MIT", identifier = "MIT"),
    ),
    paths(
        emit::emit,
        approvals::list,
        approvals::show,
        approvals::approve,
        approvals::reject,
        monitoring::health,
        monitoring::readiness,
        monitoring::metrics,
        openapi,
    ),
    components(schemas(RefusalBody)),
    modifiers(&Tokens, &Refusals, &OptionalAnswers),
)]
struct Api;

/// This description
#[utoipa::path(
    get,
    path = "/openapi.json",
    security(),
    responses((status = 200, body = Object, description = "OpenAPI 3.1.")),
)]
pub async fn openapi() -> Json<Document> {
    Json(Api::openapi())
}

/// Describes the two tokens that routes name.
struct Tokens;

impl Modify for Tokens {
    fn modify(&self, document: &mut Document) {
        let components = document.components.get_or_insert_default();
        for (name, description) in [
            ("emitter", "Needed if the service was given one."),
            ("approver", "Always needed."),
        ] {
            let bearer = HttpBuilder::new()
                .scheme(HttpAuthScheme::Bearer)
                .description(Some(description));
            components.add_security_scheme(name, SecurityScheme::Http(bearer.build()));
        }
    }
}

/// An answer needs no body. `Option<T>` would say so too, but would also allow `null`.
struct OptionalAnswers;

impl Modify for OptionalAnswers {
    fn modify(&self, document: &mut Document) {
        let paths = document.paths.paths.iter_mut();
        let answers = paths.filter(|(route, _)| route.starts_with("/v1/approvals/"));
        for operation in answers.flat_map(|(_, path)| &mut path.post) {
            if let Some(RefOr::T(body)) = &mut operation.request_body {
                body.required = Some(Required::False);
            }
        }
    }
}

/// Makes a refusal the default response of every operation, since any can be refused.
struct Refusals;

impl Modify for Refusals {
    fn modify(&self, document: &mut Document) {
        let name = RefusalBody::name();
        let content = Content::new(Some(Ref::from_schema_name(name.as_ref())));
        let response = ResponseBuilder::new()
            .description("The request was not carried out. After a 503, try again.")
            .content("application/json", content);
        let components = document.components.get_or_insert_default();
        components
            .responses
            .insert(name.to_string(), response.into());

        let paths = document.paths.paths.values_mut();
        for operation in paths.flat_map(|path| path.get.iter_mut().chain(&mut path.post)) {
            let refusal = Ref::from_response_name(name.as_ref());
            let responses = &mut operation.responses.responses;
            responses.insert("default".to_owned(), refusal.into());
            // Utoipa tags an operation with its Rust module, which would split generated clients.
            operation.tags = None;
        }
    }
}
