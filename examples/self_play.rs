//! Learns a player, and prints the game that they would most likely play against themselves.
//!
//! ```sh
//! cargo run --release --example self_play -- my-games.pgn me
//! ```

use playlike::{Adapting, Model, Position};

const MOST_PLIES: usize = 60;

fn main() -> anyhow::Result<()> {
    let [_, games, name] = &Vec::from_iter(std::env::args())[..] else { anyhow::bail!("give a PGN file and a name") };
    let model = Model::load("starter")?;
    let player = model.adapt(&[games], name, &Adapting::default())?;
    println!("{}, rated {}:", player.name(), player.rating());

    let mut position = Position::start();
    for ply in 0..MOST_PLIES {
        let forecast = model.predict(std::slice::from_ref(&position), Some(&player))?.remove(0);
        let Some(likeliest) = forecast.moves.first() else { break };
        if ply % 2 == 0 {
            print!("{}. ", ply / 2 + 1);
        }
        print!("{} ", likeliest.san);
        position = position.after(&likeliest.uci)?;
    }
    println!();
    Ok(())
}
