//! `pack MODULE DECLARATION OUT`, for `guests/build`: the host can't be built before the components that it embeds.

use std::error::Error;
use std::fs;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [module, declaration, out] = arguments.as_slice() else {
        return Err("usage: pack MODULE DECLARATION OUT".into());
    };
    let declaration = programgen_pack::parse_declaration(&fs::read_to_string(declaration)?)?;
    Ok(fs::write(out, programgen_pack::pack(&fs::read(module)?, &declaration)?)?)
}
