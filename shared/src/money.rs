/// Minor units as people read them: `12.50 EUR`, `1250 JPY`, `1.250 KWD`.
pub fn money(minor_units: i64, currency: &str) -> Option<String> {
    let currency = iso_currency::Currency::from_code(&currency.to_ascii_uppercase())?;
    let decimals = usize::from(currency.exponent().unwrap_or(0));
    let digits = format!("{:01$}", minor_units.unsigned_abs(), decimals + 1);
    let (whole, fraction) = digits.split_at(digits.len() - decimals);
    let (sign, point) =
        (if minor_units < 0 { "-" } else { "" }, if decimals > 0 { "." } else { "" });
    Some(format!("{sign}{whole}{point}{fraction} {}", currency.code()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn money_has_each_currencys_decimals() {
        let shown = [(1250, "EUR"), (1250, "jpy"), (1250, "KWD"), (-5, "USD")]
            .map(|(units, code)| money(units, code).unwrap());
        assert_eq!(shown, ["12.50 EUR", "1250 JPY", "1.250 KWD", "-0.05 USD"]);
    }
}
