//! Finding the point in the window at which input reaches an element, through any frames.
//!
//! The element's own document says which of its points are uncovered. Each frame around
//! it is then asked in turn, in its own coordinates, whether they reach the frame inside.

use helve_core::Result;
use helve_ui::Handle;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::element::RETRY;
use super::guards::Guards;
use super::{Element, Page, Target};
use crate::browser::Document;
use crate::fault;

pub(crate) type Point = [f64; 2];

/// Where an element is put in the window, in turn, to get it out from under a fixed bar.
const ALIGNMENTS: [&str; 6] = ["center", "end", "start", "upper", "lower", "center"];

/// A map from a frame's coordinates to the window's: borders, padding and transforms.
#[derive(Clone, Copy, Debug)]
pub(super) struct Affine {
    origin: Point,
    across: Point,
    down: Point,
}

impl Affine {
    const IDENTITY: Self = Self { origin: [0.0, 0.0], across: [1.0, 0.0], down: [0.0, 1.0] };

    /// The map that puts a frame of this size onto a quadrilateral, clockwise from its top left.
    fn onto([top_left, top_right, _, bottom_left]: [Point; 4], [width, height]: Point) -> Self {
        let step = |to: Point, length: f64| [0, 1].map(|axis| (to[axis] - top_left[axis]) / length);
        Self { origin: top_left, across: step(top_right, width), down: step(bottom_left, height) }
    }

    fn apply(self, [x, y]: Point) -> Point {
        [0, 1].map(|axis| self.origin[axis] + x * self.across[axis] + y * self.down[axis])
    }

    fn undo(self, point: Point) -> Point {
        let (Self { origin, across, down }, [x, y]) = (self, point);
        let (x, y, scale) =
            (x - origin[0], y - origin[1], across[0] * down[1] - across[1] * down[0]);
        [(x * down[1] - y * down[0]) / scale, (y * across[0] - x * across[1]) / scale]
    }
}

/// The way from the window to an element's document.
pub(super) struct Route<'a> {
    /// The element that holds each frame, outermost first, and the map of the document that it is in.
    pub(super) owners: Vec<(Element<'a>, Affine)>,
    map: Affine,
}

impl Route<'_> {
    pub(super) fn to_window(&self, point: Point) -> Point {
        self.map.apply(point)
    }

    pub(super) fn to_frame(&self, point: Point) -> Point {
        self.map.undo(point)
    }

    /// The first of `points` that no outer document covers, or what covers the first.
    async fn clear(&self, mut points: Vec<Point>) -> Result<Result<Point, String>> {
        for (owner, map) in &self.owners {
            let there: Vec<_> =
                points.iter().map(|point| map.undo(self.to_window(*point))).collect();
            if there.as_flattened().iter().any(|number| !number.is_finite()) {
                return Ok(Err("is in a frame that has no size".to_owned()));
            }
            let covers: Vec<Option<String>> = owner.call("covers", &[json!(there)]).await?;
            points = points
                .into_iter()
                .zip(&covers)
                .filter(|(_, cover)| cover.is_none())
                .map(|(point, _)| point)
                .collect();
            if points.is_empty() {
                return Ok(Err(covers.into_iter().flatten().next().unwrap_or_default()));
            }
        }
        Ok(points.first().copied().ok_or_else(String::new))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Sight {
    is_gone: bool,
    is_listed: bool,
    why: Option<String>,
    /// Whether no scrolling could help.
    is_fixed: bool,
    points: Vec<Point>,
    has_frames: bool,
}

/// An element, and a point in its document that reaches it.
pub(super) struct Aim<'a> {
    pub(super) element: Element<'a>,
    pub(super) route: Route<'a>,
    pub(super) point: Point,
    /// Whether a miss could land in a document that is not watched.
    pub(super) has_frames: bool,
    /// They let the pointer through to the element alone.
    pub(super) guards: Guards<'a>,
}

/// How input can reach an element.
pub(super) enum Way<'a> {
    Pointer(Aim<'a>),
    /// It is an option of a list that drops down, and has no box.
    List(Element<'a>),
}

impl<'a> Page<'a> {
    /// The elements that hold the frames around a document, outermost first, each with its frame's document.
    pub(super) async fn owners(
        &'a self,
        document: &Document,
    ) -> Result<Vec<(Element<'a>, Document)>> {
        let (mut owners, mut inner) = (Vec::new(), document.clone());
        while let Some(owner) = &inner.owner {
            let element = self.resolve(Handle { scope: owner.document, node: owner.node }).await?;
            let element =
                element.ok_or_else(|| fault::changed("a frame was removed".to_owned()))?;
            let outer = element.document.clone();
            owners.insert(0, (element, std::mem::replace(&mut inner, outer)));
        }
        Ok(owners)
    }

    /// `None` if one of the frames is not drawn.
    pub(super) async fn route(&'a self, document: &Document) -> Result<Option<Route<'a>>> {
        let mut route = Route { owners: Vec::new(), map: Affine::IDENTITY };
        // A box is given in the coordinates of the outermost document of its process.
        let mut of_process = Affine::IDENTITY;
        for (owner, inner) in self.owners(document).await? {
            let session = &owner.document.session;
            let model = self
                .send_to::<Value>(
                    session,
                    "DOM.getBoxModel",
                    json!({ "objectId": owner.object.id }),
                )
                .await;
            let Some(quad) = model
                .ok()
                .and_then(|model| <[f64; 8]>::deserialize(&model["model"]["content"]).ok())
            else {
                return Ok(None);
            };
            let corners = [0, 2, 4, 6].map(|at| of_process.apply([quad[at], quad[at + 1]]));
            let map = Affine::onto(corners, self.call_in(&inner, "size", &[]).await?);
            if inner.session != *session {
                of_process = map;
            }
            route.owners.push((owner, std::mem::replace(&mut route.map, map)));
        }
        Ok(Some(route))
    }

    /// Scrolls an element into view.
    pub(crate) async fn reveal(&self, element: &Element<'_>, alignment: &str) -> Result<()> {
        element.call::<()>("reveal", &[alignment.into()]).await?;
        self.next_frames().await;
        Ok(())
    }

    /// The corners of the box around an element, in the window.
    pub(crate) async fn bounds(&'a self, element: &Element<'_>) -> Result<Option<[Point; 2]>> {
        let corners: Option<[Point; 2]> = element.call("bounds", &[]).await?;
        Ok(self
            .route(&element.document)
            .await?
            .zip(corners)
            .map(|(route, corners)| corners.map(|at| route.to_window(at))))
    }

    /// Scrolls and waits until input can reach `target`, and refuses at `deadline` with the reason.
    pub(super) async fn aim(
        &'a self,
        target: &Target,
        mut element: Element<'a>,
        needs_enabled: bool,
        deadline: Instant,
    ) -> Result<Way<'a>> {
        let mut alignments = ALIGNMENTS.iter();
        loop {
            let mut guards = Guards::of(self, &element.document).await?;
            let sight: Sight = element.call("aim", &[needs_enabled.into()]).await?;
            if sight.is_listed {
                return Ok(Way::List(element));
            }
            let mut why = sight.why.unwrap_or_else(|| "keeps being replaced".to_owned());
            if !sight.points.is_empty() {
                why = match self.route(&element.document).await? {
                    None => "is in a hidden frame".to_owned(),
                    Some(route) => match route.clear(sight.points).await? {
                        Ok(point) => {
                            for (owner, _) in &route.owners {
                                guards.block(&owner.document, false).await?;
                            }
                            let has_frames = sight.has_frames;
                            return Ok(Way::Pointer(Aim {
                                element,
                                route,
                                point,
                                has_frames,
                                guards,
                            }));
                        }
                        Err(cover) => cover,
                    },
                };
            }
            let can_scroll = !sight.is_fixed && !sight.is_gone;
            match can_scroll.then(|| alignments.next()).flatten() {
                Some(alignment) => self.reveal(&element, alignment).await?,
                None if Instant::now() > deadline => return Err(target.refusal(&why)),
                None if sight.is_gone => element = self.element(target).await?,
                None => sleep(RETRY).await,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turned_and_shrunk_frame_maps_both_ways() {
        let map = Affine::onto(
            [[100.0, 10.0], [100.0, 110.0], [50.0, 110.0], [50.0, 10.0]],
            [200.0, 100.0],
        );
        assert_eq!(map.apply([40.0, 20.0]), [90.0, 30.0]);
        assert_eq!(map.undo([90.0, 30.0]), [40.0, 20.0]);
    }
}
