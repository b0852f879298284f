use super::super::tests::PlainPython;
use super::*;
use crate::desks::Catalog;
use crate::graders::ProgramGrader;

/// Otherwise a decoy could lose for a slip in its Python, and the twin would prove nothing.
#[tokio::test]
async fn python_and_twin_agree_on_every_variant_and_misreading() {
    let mut stream = Stream::new("billing", 0, "");
    let (shop, mut terms) = (Shop::draw(&mut stream), Terms::default());
    shop.set_terms(&mut terms);
    let names = FUNCTIONS.map(|function| function.names()[0]);
    for (function, name) in FUNCTIONS.iter().zip(names) {
        terms.set(function.term(), name);
    }
    let most_variants = RULES.iter().map(|rule| rule.variants.len()).max().unwrap();
    for variant in 0..most_variants {
        let mut stated = Policy::default();
        for rule in RULES {
            (rule.variants[variant % rule.variants.len()].effect)(&mut stated);
        }
        let mut misread = stated;
        for (_, effect) in RULES.iter().flat_map(|rule| rule.misreadings) {
            effect(&mut misread);
        }
        for policy in [stated, misread] {
            let grader =
                BillingGrader { shop: shop.clone(), policy, broken: policy, names, hidden: stream.fork() };
            let verdict = grader.grade(&source::module(&policy, &shop, &terms), &PlainPython).await.unwrap();
            assert!(verdict.is_solved(), "variant {variant}: {}", verdict.reason);
        }
    }
}

#[test]
fn every_given_module_has_tax_rates_that_only_the_table_of_items_corrects() {
    let task = Catalog::built_in().get("module-repair-L4").unwrap().clone();
    for seed in 0..5 {
        let instance = task.generate(seed).unwrap();
        let given = instance.files["utils.py"].lines().next().unwrap();
        assert!(given.starts_with("TAX_RATES") && !instance.reference.text().contains(given));
    }
}

#[test]
fn an_unwritten_function_keeps_its_signature_and_its_neighbours() {
    let module = "def tax(a):\n    b = a\n    return b\n\n\ndef tax_on(a):\n    return a\n";
    let emptied = "def tax(a):\n    raise NotImplementedError\n\n\ndef tax_on(a):\n    return a\n";
    assert_eq!(source::without_body(module, "tax"), emptied);
}
