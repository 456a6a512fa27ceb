//! A board diagram with coordinates and arrows.

use maud::{Markup, html};
use playlike_chess::mirrored_squares;
use playlike_chess::shakmaty::{Chess, Color, File, Move, Position, Rank, Square};

/// By role. Only the solid symbols can be filled with either colour.
const SYMBOLS: [char; 6] = ['♟', '♞', '♝', '♜', '♛', '♚'];
/// Keeps the pawn from being drawn as an emoji.
const AS_TEXT: char = '\u{fe0e}';

/// From the mover's side. Each arrow has a class of the style sheet.
pub fn board(position: &Chess, arrows: &[(Move, &str)]) -> Markup {
    let centre = |square: Square| {
        let seen = position.turn().fold_wb(square.flip_vertical(), square.flip_horizontal());
        [u8::from(seen.file()), u8::from(seen.rank())].map(|line| 10.0 * f32::from(line) + 5.0)
    };
    let arrow = |played: Move| {
        let [[x, y], [to_x, to_y]] = mirrored_squares(played, Color::White).map(centre);
        let (length, turn) = ((to_x - x).hypot(to_y - y) - 5.0, (to_y - y).atan2(to_x - x).to_degrees());
        (format!("M3 -.8H{length:.1}v-1.6l4 2.4l-4 2.4v-1.6H3z"), format!("translate({x} {y}) rotate({turn:.1})"))
    };
    html! {
        svg.board viewBox="-4 0 84 84" role="img" aria-label=(position.board().to_string()) {
            @for (square, [x, y]) in Square::ALL.map(|square| (square, centre(square))) {
                rect.dark[square.is_dark()] x=(x - 5.0) y=(y - 5.0) width="10" height="10" {}
                @if let Some(piece) = position.board().piece_at(square) {
                    text.white[piece.color.is_white()] x=(x) y=(y + 3.4) { (SYMBOLS[piece.role as usize - 1]) (AS_TEXT) }
                }
            }
            @for square in (0..8).map(|line| Square::from_coords(File::new(line), Rank::new(line))) {
                @let [x, y] = centre(square);
                text.coordinate x=(x) y="83.3" { (square.file()) }
                text.coordinate x="-2.2" y=(y + 1.2) { (square.rank()) }
            }
            @for &(played, class) in arrows {
                @let (outline, transform) = arrow(played);
                path class=(class) d=(outline) transform=(transform) {}
            }
        }
    }
}
