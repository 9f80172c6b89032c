/* Kit.expose(read, write): how the Tester's scenarios reach a page's state. The Tester intercepts
   the call in its own browser. For a visitor it keeps nothing and calls nothing. */

function expose() {}
